#include "storage/core/change.h"

void change_put(change_t *self, arena_t *arena, slice_t key, slice_t value) {
    LIST_ADD(arena, self->edits) = (edit_t){EDIT_PUT, key, value};
}

void change_delete(change_t *self, arena_t *arena, slice_t key) {
    LIST_ADD(arena, self->edits) = (edit_t){.kind = EDIT_DELETE, .key = key};
}

void change_delete_range(change_t *self, arena_t *arena, slice_t first, slice_t limit) {
    LIST_ADD(arena, self->edits) = (edit_t){EDIT_DELETE_RANGE, first, limit};
}
