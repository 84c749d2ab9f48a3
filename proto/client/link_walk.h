/* Visiting every link of a deployment, slot by slot, so that slots may move meanwhile. */
#ifndef PROTO_CLIENT_LINK_WALK_H
#define PROTO_CLIENT_LINK_WALK_H

#include "proto/client/client.h"

/* Zeroed is the start of a walk over all tenants' links. It holds no pointer but `tenant_id`. */
typedef struct {
    slice_t tenant_id;
    bool with_deleted;
    bool only_own;     /* leaves out links that another region decides */
    size_t page_bytes; /* about how much memory a page may take; 0 leaves that to the shard */
    unsigned slot;
    size_t from_len;
    char from[SORT_KEY_MAX_BYTES];
} link_walk_t;

static inline bool link_walk_is_done(const link_walk_t *self) {
    return self->slot >= SLOT_COUNT;
}

/* The next links, of which there may be none. After a failure the walk has not moved. */
status_t link_walk_next(link_walk_t *self, client_t *client, arena_t *arena, int64_t timeout_ms,
                        link_list_t *links, problem_t *problem);
/* The same for several walks, in one round trip. */
status_t link_walks_next(link_walk_t *walks, size_t count, client_t *client, arena_t *arena,
                         int64_t timeout_ms, link_list_t *links, problem_t *problem);

/* Gives up on the rest of the present slot. */
void link_walk_skip_slot(link_walk_t *self);

#endif
