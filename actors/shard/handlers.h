/* What the files of the shard share. */
#ifndef ACTORS_SHARD_HANDLERS_H
#define ACTORS_SHARD_HANDLERS_H

#include <stdatomic.h>

#include "actors/shell/actor.h"

typedef struct {
    atomic_bool owned[SLOT_COUNT]; /* as committed */
    uint64_t map_epoch;
} shard_state_t;

/* ownership.c */
handler_fn shard_assign_slots;
handler_fn shard_refresh_ownership;
slot_set_t shard_owned_slots(const call_t *call);
/* ST_MOVED unless the name is well formed and its slot is ours. */
status_t shard_check_owner(const call_t *call, const link_name_t *name);

/* links.c */
handler_fn shard_create_link;
handler_fn shard_resolve_link;
handler_fn shard_get_link;
handler_fn shard_update_link;
handler_fn shard_delete_link;
handler_fn shard_count_links;
handler_fn shard_sweep;

/* lists.c */
handler_fn shard_list_links;
handler_fn shard_list_audit;

/* idempotency.c */
handler_fn shard_claim_idempotency_key;
handler_fn shard_forget_idempotency_keys;

/* changes.c */
handler_fn shard_list_changes;

#endif
