/* What the files of the shard share. */
#ifndef ACTORS_SHARD_HANDLERS_H
#define ACTORS_SHARD_HANDLERS_H

#include <stdatomic.h>

#include "actors/shell/actor.h"
#include "storage/core/key.h"
#include "storage/shard/ownership.h"

typedef struct {
    atomic_bool is_served[SLOT_COUNT]; /* as committed */

    /* The writer's. */
    bool is_loaded;
    bool is_changing;       /* the ownership may differ from that */
    key_draft_t cleaned_to; /* so that cleaning does not walk over its own deletes again */
} shard_state_t;

/* ownership.c */
handler_fn shard_assign_slots;
handler_fn shard_refresh_ownership;
void shard_save_ownership(call_t *call, const ownership_t *ownership);
status_t shard_served_slots(const call_t *call, slot_set_t *slots);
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

/* moves.c */
handler_fn shard_read_cargo;
handler_fn shard_take_cargo;
handler_fn shard_fence;
handler_fn shard_clean_up;
handler_fn shard_report_status;

/* changes.c */
handler_fn shard_list_changes;

#endif
