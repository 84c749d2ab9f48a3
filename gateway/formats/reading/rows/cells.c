#include "gateway/formats/reading/rows/cells.h"

#include "proto/base/memory.h"

enum { GROWTH_BYTES = 16 * 1024 };

void cells_free(cells_t *self) {
    csv_free(&self->parser);
    arena_free(&self->arena);
}

void cells_begin(cells_t *self, char separator, bool is_strict) {
    if (self->state != CELLS_WHOLE) {
        csv_free(&self->parser);
        csv_init(&self->parser, 0);
        csv_set_realloc_func(&self->parser, memory_resize);
        csv_set_blk_size(&self->parser, GROWTH_BYTES);
        self->state = CELLS_WHOLE;
    }
    csv_set_delim(&self->parser, (unsigned char)separator);
    csv_set_opts(&self->parser, CSV_REPALL_NL | (is_strict ? CSV_STRICT : 0));
    arena_reset(&self->arena);
    self->count = 0;
    self->has_more = false;
}

static void on_cell(void *bytes, size_t len, void *context) {
    cells_t *self = context;
    if (self->count < COLUMNS_MAX)
        self->items[self->count++] = arena_copy(&self->arena, slice_at(bytes, len));
    else
        self->has_more |= len > 0;
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    ((cells_t *)context)->state = CELLS_WHOLE;
}

static bool parse(cells_t *self, slice_t text) {
    return !text.len ||
           csv_parse(&self->parser, text.ptr, text.len, on_cell, on_row_end, self) == text.len;
}

cells_state_t cells_add_line(cells_t *self, slice_t line) {
    self->state = CELLS_IN_QUOTES;
    if (!parse(self, line) || !parse(self, SLICE("\n")))
        self->state = CELLS_STRAY_QUOTE;
    return self->state;
}
