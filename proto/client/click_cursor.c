#include "proto/client/click_cursor.h"

status_t click_cursor_advance(click_cursor_t *self, arena_t *arena, const log_excerpt_t *excerpt,
                              click_visit_fn *visit, void *context) {
    for (size_t i = 0; i < excerpt->entries.count; i++) {
        const log_entry_t *entry = &excerpt->entries.items[i];
        click_batch_t batch;
        if (!click_batch_read(arena, entry->batch, &batch))
            return ST_CORRUPT;
        if (self->entry != entry->number)
            *self = (click_cursor_t){entry->number, 0};
        while (self->passed < batch.count)
            if (!visit(context, &batch, &batch.clicks[self->passed++]))
                return ST_OK;
    }
    if (self->entry != excerpt->next_entry)
        *self = (click_cursor_t){excerpt->next_entry, 0};
    return ST_OK;
}
