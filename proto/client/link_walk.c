#include "proto/client/link_walk.h"

status_t link_walks_next(link_walk_t *walks, size_t count, client_t *client, arena_t *arena,
                         int64_t timeout_ms, link_list_t *links, problem_t *problem) {
    slot_walk_t *requests = ARENA_ARRAY(arena, slot_walk_t, count);
    slot_links_t *replies = ARENA_ARRAY(arena, slot_links_t, count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, count);
    for (size_t i = 0; i < count; i++) {
        const link_walk_t *walk = &walks[i];
        requests[i] = (slot_walk_t){walk->slot,      slice_at(walk->from, walk->from_len),
                                    walk->tenant_id, walk->with_deleted,
                                    walk->only_own,  walk->page_bytes};
        exchanges[i] = EXCHANGE(SLOT_WALK, &requests[i], &replies[i]);
        exchanges[i].slot = walk->slot;
    }
    client_ask_all(client, arena, exchanges, count, timeout_ms);
    TRY(exchanges_first_failure(exchanges, count, problem));
    for (size_t i = 0; i < count; i++) {
        links[i] = replies[i].links;
        slice_t next = slice_head(replies[i].next, sizeof walks[i].from);
        slice_copy_to(walks[i].from, next);
        walks[i].from_len = next.len;
        if (!next.len)
            link_walk_skip_slot(&walks[i]);
    }
    return ST_OK;
}

status_t link_walk_next(link_walk_t *self, client_t *client, arena_t *arena, int64_t timeout_ms,
                        link_list_t *links, problem_t *problem) {
    return link_walks_next(self, 1, client, arena, timeout_ms, links, problem);
}

void link_walk_skip_slot(link_walk_t *self) {
    self->slot++;
    self->from_len = 0;
}
