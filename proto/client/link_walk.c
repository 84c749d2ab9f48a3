#include "proto/client/link_walk.h"

status_t link_walk_next(link_walk_t *self, client_t *client, arena_t *arena, int64_t timeout_ms,
                        link_list_t *links, problem_t *problem) {
    slot_walk_t request = {self->slot, slice_at(self->from, self->from_len), self->tenant_id,
                           self->with_deleted};
    slot_links_t reply;
    exchange_t exchange = EXCHANGE(SLOT_WALK, &request, &reply);
    exchange.slot = self->slot;
    TRY(client_ask(client, arena, &exchange, timeout_ms, problem));
    *links = reply.links;
    slice_t next = slice_head(reply.next, sizeof self->from);
    slice_copy_to(self->from, next);
    self->from_len = next.len;
    if (!next.len)
        link_walk_skip_slot(self);
    return ST_OK;
}

void link_walk_skip_slot(link_walk_t *self) {
    self->slot++;
    self->from_len = 0;
}
