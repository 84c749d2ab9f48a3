/* What the files of the shard share. */
#ifndef ACTORS_SHARD_HANDLERS_H
#define ACTORS_SHARD_HANDLERS_H

#include <stdatomic.h>

#include "actors/runtime/actor.h"
#include "storage/core/key.h"
#include "storage/shard/ownership.h"

typedef struct {
    atomic_bool is_served[SLOT_COUNT]; /* as committed */
    _Atomic uint32_t region_ownership; /* likewise */

    /* Only the writer uses the rest. */
    bool is_loaded;
    bool is_changing;         /* a pending change may alter the ownership */
    key_builder_t cleaned_to; /* so that cleaning does not walk over its own deletes again */
} shard_state_t;

/* ownership.c */
handler_fn shard_assign_slots;
handler_fn shard_refresh_ownership;
void shard_save_ownership(call_t *call, const ownership_t *ownership);
status_t shard_served_slots(const call_t *call, slot_set_t *slots);
/* ST_MOVED unless the name is well formed and its slot is ours. */
status_t shard_check_owner(const call_t *call, const link_name_t *name);
status_t shard_region_ownership(const call_t *call, region_ownership_t *region_ownership);
/* Refers the request to the region that decides about that code, unless this one does. */
status_t shard_check_decider(const call_t *call, slice_t code);

/* links.c */
handler_fn shard_create_link;
handler_fn shard_resolve_link;
handler_fn shard_get_link;
handler_fn shard_update_link;
handler_fn shard_delete_link;
handler_fn shard_count_links;
handler_fn shard_sweep;
/* Returns the link with the fields that only a shard may set reset. */
link_t shard_new_link(const call_t *call, const link_t *wanted);
/* ST_NOT_FOUND or ST_DELETED, with a problem, unless the link is there. */
status_t shard_find_for_writing(call_t *call, const link_request_t *request, link_t *link);
/* Dates the change no earlier than the link's last one, so that its history stays in order even
 * when gateways' clocks differ. */
author_t shard_author_after(const call_t *call, author_t author, const link_t *link);

/* revocations.c */
handler_fn shard_revoke_link;
handler_fn shard_mark_host;
handler_fn shard_file_decision;
handler_fn shard_review_decision;

/* destination_health.c */
handler_fn shard_record_check;

/* imports.c */
handler_fn shard_import_links;

/* listings.c */
handler_fn shard_list_links;
handler_fn shard_list_audit;
handler_fn shard_list_decisions;
handler_fn shard_walk_slot;

/* idempotency.c */
handler_fn shard_claim_idempotency_key;
handler_fn shard_forget_idempotency_keys;

/* moves.c */
handler_fn shard_read_slot_batch;
handler_fn shard_take_slot_batch;
handler_fn shard_fence;
handler_fn shard_confirm_move_pending;
handler_fn shard_resolve_fenced_link;
handler_fn shard_clean_up;
handler_fn shard_report_status;

/* region_copy.c */
handler_fn shard_feed_changes;
handler_fn shard_feed_copy;
handler_fn shard_take_feed;

/* link_changes.c */
handler_fn shard_list_changes;

#endif
