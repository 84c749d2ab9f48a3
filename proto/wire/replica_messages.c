#include "proto/wire/replica_messages.h"

log_batch_t log_batch_copy(arena_t *arena, const log_batch_t *self) {
    log_batch_t copy = *self;
    copy.changes.items = ARENA_ARRAY(arena, slice_t, self->changes.count);
    for (size_t i = 0; i < self->changes.count; i++)
        copy.changes.items[i] = arena_copy(arena, self->changes.items[i]);
    return copy;
}
