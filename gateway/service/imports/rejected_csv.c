#include "gateway/service/imports/rejected_csv.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/formats/link_lines.h"
#include "proto/model/values/text.h"

enum { PIECE_BYTES = 64 * 1024, GIVEN_MAX_BYTES = 200 };

struct rejected_csv {
    const char *directory;
    int file;
    size_t file_bytes;
    buffer_t rest;
    arena_t arena; /* for one row */
    uint64_t rows;
    bool is_full;
};

rejected_csv_t *rejected_csv_new(const char *directory) {
    rejected_csv_t *self = memory_new(sizeof *self);
    self->directory = directory;
    self->file = -1;
    buffer_add_text(&self->rest,
                    CSV_BYTE_ORDER_MARK "row,reason,given_code,given_destination,line\r\n");
    return self;
}

void rejected_csv_destroy(rejected_csv_t **self_p) {
    rejected_csv_t *self = *self_p;
    if (!self)
        return;
    if (self->file >= 0)
        close(self->file);
    buffer_free(&self->rest);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static bool move_rest_to_file(rejected_csv_t *self) {
    if (self->file < 0) {
        char *path = (char *)arena_printf(&self->arena, "%s/rejected.XXXXXX", self->directory).ptr;
        self->file = mkostemp(path, O_CLOEXEC);
        if (self->file < 0)
            return false;
        unlink(path);
    }
    if (write(self->file, self->rest.ptr, self->rest.len) != (ssize_t)self->rest.len)
        return false;
    self->file_bytes += self->rest.len;
    self->rest.len = 0;
    return true;
}

static void add_cell(rejected_csv_t *self, slice_t text, size_t max_bytes) {
    export_add_cell(&self->rest, &self->arena, text_excerpt(&self->arena, text, max_bytes));
    buffer_add_byte(&self->rest, ',');
}

void rejected_csv_add(rejected_csv_t *self, const import_row_t *row) {
    const entry_t *entry = &row->entry;
    arena_reset(&self->arena);
    self->is_full = self->is_full || self->rows == REJECTED_CSV_MAX_ROWS ||
                    self->file_bytes + self->rest.len >= REJECTED_CSV_MAX_BYTES ||
                    (self->rest.len >= PIECE_BYTES && !move_rest_to_file(self));
    if (self->is_full)
        return;
    buffer_printf(&self->rest, "%" PRIu64 ",", entry->row);
    add_cell(self, entry->reason, sizeof(problem_t));
    add_cell(self, row->is_derived ? SLICE("") : entry->link.name.code, GIVEN_MAX_BYTES);
    add_cell(self, entry->link.behaviour.destination_url, GIVEN_MAX_BYTES);
    buffer_printf(&self->rest, "%" PRIu64 "\r\n", entry->line);
    self->rows++;
}

uint64_t rejected_csv_rows(const rejected_csv_t *self) {
    return self->rows;
}

bool rejected_csv_read(rejected_csv_t *self, bool (*take)(void *context, slice_t lines),
                       void *context) {
    char *piece = arena_alloc(&self->arena, PIECE_BYTES);
    for (size_t at = 0; at < self->file_bytes;) {
        ssize_t got = pread(self->file, piece, MIN(self->file_bytes - at, PIECE_BYTES), (off_t)at);
        const char *last_feed = got > 0 ? memrchr(piece, '\n', (size_t)got) : NULL;
        if (!last_feed || !take(context, slice_at(piece, (size_t)(last_feed + 1 - piece))))
            return false;
        at += (size_t)(last_feed + 1 - piece);
    }
    return take(context, buffer_slice(&self->rest));
}
