#include <stdlib.h>

#include "gateway/formats/json/fields.h"
#include "gateway/formats/reading/rows/json_items.h"
#include "gateway/formats/reading/rows/rows.h"

typedef struct {
    row_sink_t sink;
    json_items_t items;
    uint64_t item_count;
    arena_t arena; /* for one row */

    slice_t names[COLUMNS_MAX];
    json_t *values[COLUMNS_MAX];
    size_t count;

    /* The layout is reused while an object has the same keys as the one before. */
    buffer_t keys, keys_of_layout;
    layout_t layout;
} json_rows_t;

static void add_member(json_rows_t *self, slice_t name, json_t *value) {
    if (self->count == COLUMNS_MAX)
        return;
    self->names[self->count] = name;
    self->values[self->count++] = value;
    buffer_add(&self->keys, name);
    buffer_add_byte(&self->keys, '\0');
}

/* A nested object's members are named by both keys, as in "meta.validUntil". */
static void list_members(json_rows_t *self, json_t *object) {
    const char *key, *inner_key;
    json_t *value, *inner;
    self->count = self->keys.len = 0;
    json_object_foreach (object, key, value) {
        if (!json_is_object(value))
            add_member(self, slice_of(key), value);
        json_object_foreach (value, inner_key, inner) {
            if (self->count < COLUMNS_MAX)
                add_member(self, arena_printf(&self->arena, "%s.%s", key, inner_key), inner);
        }
    }
}

static slice_t cell_of(arena_t *arena, const json_t *value) {
    if (json_is_string(value))
        return slice_at(json_string_value(value), json_string_length(value));
    if (json_is_null(value) || (json_is_array(value) && !json_array_size(value)))
        return SLICE("");
    if (json_is_boolean(value))
        return json_is_true(value) ? SLICE("true") : SLICE("false");
    if (json_is_integer(value))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    /* With three decimals, the fraction would be read as a group of thousands. */
    if (json_is_real(value))
        return arena_printf(arena, "%.6f", json_real_value(value));
    return json_text(arena, value);
}

static status_t deliver(json_rows_t *self, uint64_t line, json_t *object) {
    list_members(self, object);
    if (!self->keys_of_layout.len ||
        !slice_equal(buffer_slice(&self->keys), buffer_slice(&self->keys_of_layout))) {
        self->layout = layout_recognise(self->names, self->count);
        self->keys_of_layout.len = 0;
        buffer_add(&self->keys_of_layout, buffer_slice(&self->keys));
    }
    if (self->count == COLUMNS_MAX)
        return row_sink_fault(&self->sink, line, self->item_count,
                              "the object has too many keys to be a link");
    row_t row = {line,
                 self->item_count,
                 .is_json = true,
                 .layout = &self->layout,
                 .names = self->names,
                 .name_count = self->count};
    for (column_t column = 0; column < COLUMN_COUNT; column++)
        if (layout_has(&self->layout, column))
            row.cells[column] = cell_of(&self->arena, self->values[self->layout.places[column]]);
    return self->sink.take(self->sink.context, &row);
}

static status_t take_item(void *context, uint64_t line, slice_t text, const char *fault) {
    json_rows_t *self = context;
    self->item_count++;
    if (fault)
        return row_sink_fault(&self->sink, line, self->item_count, fault);
    arena_reset(&self->arena);
    if (text.ptr[0] == '"')
        text = arena_printf(&self->arena, "{\"url\":%.*s}", SLICE_ARG(text));
    json_t *object = NULL;
    problem_t problem;
    if (json_parse_object(text, &object, &problem) != ST_OK)
        fault =
            arena_printf(&self->arena, "within the item that starts here: %s", problem.detail).ptr;
    status_t status = fault ? row_sink_fault(&self->sink, line, self->item_count, fault)
                            : deliver(self, line, object);
    json_decref(object);
    return status;
}

static status_t feed(void *state, slice_t text, bool is_last) {
    return json_items_feed(&((json_rows_t *)state)->items, text, is_last);
}

static void destroy(void *state) {
    json_rows_t *self = state;
    buffer_free(&self->items.item);
    buffer_free(&self->keys);
    buffer_free(&self->keys_of_layout);
    arena_free(&self->arena);
    free(self);
}

rows_t json_rows_new(row_sink_t sink) {
    json_rows_t *self = memory_new(sizeof *self);
    self->sink = sink;
    self->items = (json_items_t){.take = take_item, .context = self};
    return (rows_t){self, feed, destroy};
}
