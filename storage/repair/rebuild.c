#include "storage/repair/rebuild.h"

enum { GROUP_ROWS = 4096 };

typedef struct {
    rebuild_t *rebuild;
    rebuild_visit_fn *visit;
    void *context;
    size_t rows;
} walk_t;

status_t rebuild_apply(rebuild_t *self, const change_t *change) {
    return journal_apply(self->journal, change, self->view.problem);
}

status_t rebuild_put(rebuild_t *self, slice_t key, slice_t value) {
    change_t change = {0};
    change_put(&change, self->view.arena, key, value);
    return rebuild_apply(self, &change);
}

status_t rebuild_copy(rebuild_t *self, slice_t key, slice_t value, void *context) {
    (void)context;
    self->repair->records++;
    return rebuild_put(self, key, value);
}

void rebuild_note(rebuild_t *self, const char *format, ...) {
    buffer_t text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    repair_t *repair = self->repair;
    LIST_ADD(repair->arena, repair->repaired) = arena_copy(repair->arena, buffer_slice(&text));
    buffer_free(&text);
}

/* The last write of a repair syncs all the others. */
static status_t commit(rebuild_t *self) {
    journal_skip_sync(self->journal);
    return journal_commit(self->journal, self->repair->now_ms, self->view.problem);
}

static status_t visit_row(void *context, slice_t key, slice_t value) {
    walk_t *walk = context;
    rebuild_t *self = walk->rebuild;
    arena_reset(self->view.arena);
    TRY(walk->visit(self, key, value, walk->context));
    bool is_full = ++walk->rows % GROUP_ROWS == 0 ||
                   journal_pending_bytes(self->journal) >= JOURNAL_BULK_BYTES;
    return is_full ? commit(self) : ST_OK;
}

status_t rebuild_walk_readable(rebuild_t *self, family_t family, store_merge_fn *merge,
                               rebuild_visit_fn *visit, void *context) {
    TRY(row_sorter_walk(self->readable.sorter, family, merge, visit_row,
                        &(walk_t){self, visit, context, 0}));
    return commit(self);
}

status_t rebuild_walk_records(rebuild_t *self, key_range_t range, rebuild_visit_fn *visit,
                              void *context) {
    TRY(commit(self));
    view_t long_lived = self->view;
    long_lived.arena = self->repair->arena;
    cursor_t *cursor = cursor_open(&long_lived, FAMILY_RECORDS, range, SCAN_FORWARD);
    walk_t walk = {self, visit, context, 0};
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);)
        status = visit_row(&walk, key, value);
    TRY(cursor_close(&cursor));
    TRY(status);
    return commit(self);
}
