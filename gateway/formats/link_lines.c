#include "gateway/formats/link_lines.h"

#include <csv.h>

#include "gateway/api/fields.h"
#include "gateway/api/v1/link_json.h"
#include "gateway/formats/reading/rows/columns.h"
#include "gateway/formats/reading/values/formulas.h"
#include "gateway/formats/reading/values/values.h"

enum { LAST_CSV_COLUMN = COLUMN_RULES };

void export_add_start(buffer_t *out, export_format_t format) {
    if (format != EXPORT_CSV)
        return;
    /* Without the mark, Excel reads UTF-8 as the system's old encoding. */
    buffer_add_text(out, "\xEF\xBB\xBF");
    for (int column = 0; column <= LAST_CSV_COLUMN; column++)
        buffer_printf(out, "%s%s", column_name(column), column < LAST_CSV_COLUMN ? "," : "\r\n");
}

static int add_dumped(const char *bytes, size_t len, void *out) {
    buffer_add(out, slice_at(bytes, len));
    return 0;
}

/* False when the tags could not be told apart again. */
static bool join_tags(buffer_t *out, const json_t *tags) {
    for (size_t i = 0; i < json_array_size(tags); i++) {
        slice_t tag = slice_of(json_string_value(json_array_get(tags, i)));
        if (slice_has(tag, ',') || slice_has(tag, '|') || slice_has(tag, '[') ||
            value_trim(tag).len != tag.len)
            return false;
        buffer_printf(out, "%s%.*s", i ? ", " : "", SLICE_ARG(tag));
    }
    return true;
}

static slice_t text_of(buffer_t *scratch, column_t column, const json_t *value) {
    if (json_is_string(value))
        return slice_at(json_string_value(value), json_string_length(value));
    scratch->len = 0;
    if (column == COLUMN_TAGS && join_tags(scratch, value))
        return buffer_slice(scratch);
    scratch->len = 0;
    if (value && !json_is_null(value) && !(json_is_array(value) && !json_array_size(value)))
        json_dump_callback(value, add_dumped, scratch, JSON_COMPACT | JSON_ENCODE_ANY);
    return buffer_slice(scratch);
}

void export_add_cell(buffer_t *out, arena_t *arena, slice_t text) {
    text = formula_guard(arena, text);
    if (slice_has(text, ',') || slice_has(text, '"') || slice_has(text, ';') ||
        slice_trim(text).len != text.len) {
        size_t room = 2 * text.len + 2;
        char *place = buffer_reserve(out, room);
        out->len += csv_write(place, room, text.ptr, text.len);
    } else {
        buffer_add(out, text);
    }
}

static void add_row(buffer_t *out, arena_t *arena, const json_t *link) {
    buffer_t scratch = {0};
    for (int column = 0; column <= LAST_CSV_COLUMN; column++) {
        slice_t text = text_of(&scratch, column, json_object_get(link, column_name(column)));
        export_add_cell(out, arena, text);
        buffer_add_text(out, column < LAST_CSV_COLUMN ? "," : "\r\n");
    }
    buffer_free(&scratch);
}

/* Only what an import restores, so nothing of who made the link or what was found about it. */
static json_t *exported_json(const operation_t *operation, const link_t *link, uint64_t clicks) {
    const char *kept_when_deleted = "short_url short_code domain is_alias created_at";
    json_t *shown = link_to_json(operation, link), *json = json_object();
    bool is_deleted = link->behaviour.state == LINK_DELETED;
    for (column_t column = 0; column < COLUMN_COUNT; column++) {
        const char *name = column_name(column);
        json_t *value = json_object_get(shown, name);
        if (value && (!is_deleted || words_include(kept_when_deleted, slice_of(name))))
            json_set(json, name, json_incref(value));
    }
    json_decref(shown);
    if (is_deleted)
        json_set(json, "state", json_string("deleted"));
    json_set(json, "clicks", json_integer((json_int_t)clicks));
    return json;
}

void export_add_link(buffer_t *out, export_format_t format, const operation_t *operation,
                     const link_t *link, uint64_t clicks) {
    json_t *json = exported_json(operation, link, clicks);
    if (format == EXPORT_CSV) {
        add_row(out, operation->arena, json);
    } else {
        if (operation->caller.is_operator && link->behaviour.password_hash.len)
            json_set(json, "password_hash", json_of_text(link->behaviour.password_hash));
        json_dump_callback(json, add_dumped, out, JSON_COMPACT);
        buffer_add_byte(out, '\n');
    }
    json_decref(json);
}
