#include "gateway/formats/link_lines.h"

#include <csv.h>

#include "gateway/formats/json/fields.h"
#include "gateway/formats/json/link_json.h"
#include "gateway/formats/reading/rows/columns.h"
#include "gateway/formats/reading/values/formulas.h"
#include "gateway/formats/reading/values/values.h"

enum { LAST_CSV_COLUMN = COLUMN_PASSWORD_HASH - 1 };

void export_add_start(buffer_t *out, export_format_t format) {
    if (format != EXPORT_CSV)
        return;
    buffer_add_text(out, CSV_BYTE_ORDER_MARK);
    for (int column = 0; column <= LAST_CSV_COLUMN; column++)
        buffer_printf(out, "%s%s", column_name(column), column < LAST_CSV_COLUMN ? "," : "\r\n");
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

static slice_t text_of(buffer_t *scratch, column_t column, json_t *value) {
    if (json_is_string(value))
        return slice_at(json_string_value(value), json_string_length(value));
    scratch->len = 0;
    if (column == COLUMN_TAGS && join_tags(scratch, value))
        return buffer_slice(scratch);
    scratch->len = 0;
    if (value && !json_is_null(value) && !(json_is_array(value) && !json_array_size(value)))
        json_write(scratch, json_incref(value));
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
static json_t *exported_json(arena_t *arena, const exported_link_t *exported) {
    const link_t *link = exported->link;
    json_t *json = json_object();
    json_set(json, "short_url", json_of_text(exported->short_url));
    json_set(json, "short_code", json_of_text(link->name.code));
    json_set(json, "domain", json_of_optional_text(link->name.domain));
    if (link->behaviour.state == LINK_DELETED)
        json_set(json, "state", json_string("deleted"));
    else
        link_fields_write((json_writer_t){.tree = json}, arena, link, exported->state);
    json_set(json, "created_at", json_of_time(arena, link->created_at_us / 1000));
    json_set(json, "is_alias", json_boolean(link->is_alias));
    json_set(json, "clicks", json_of_count(exported->clicks));
    if (link->behaviour.state != LINK_DELETED)
        json_set(json, "clicks_left",
                 json_of_known_count(exported->clicks_left, link->behaviour.max_clicks));
    if (exported->shows_password_hash && link->behaviour.password_hash.len)
        json_set(json, "password_hash", json_of_text(link->behaviour.password_hash));
    return json;
}

void export_add_link(buffer_t *out, arena_t *arena, export_format_t format,
                     const exported_link_t *exported) {
    json_t *json = exported_json(arena, exported);
    if (format == EXPORT_CSV) {
        add_row(out, arena, json);
        json_decref(json);
    } else {
        json_write(out, json);
        buffer_add_byte(out, '\n');
    }
}
