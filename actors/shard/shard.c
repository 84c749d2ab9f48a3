#include "actors/shard/shard.h"

#include "actors/shard/handlers.h"
#include "storage/shard/indexes.h"

/* The links are counted only when someone asks. If the count cannot be read, the other metrics must
 * still say that the store is damaged. */
static status_t report_metrics(call_t *call) {
    ownership_t ownership;
    uint64_t count;
    if (ownership_load(&call->view, &ownership) == ST_OK &&
        indexes_link_count(&call->view, SLICE(""), &ownership.owned, &count) == ST_OK)
        metric_set(call->metrics, METRIC_LINKS, (int64_t)count);
    return call_report_metrics(call);
}

static status_t tick(call_t *call) {
    TRY(shard_forget_idempotency_keys(call));
    TRY(shard_sweep(call));
    return shard_clean_up(call);
}

static const handler_t handlers[] = {
    {MSG_METRICS, report_metrics},
    {MSG_SHARD_STATUS, shard_report_status},
    {MSG_SLOT_BATCH_READ, shard_read_slot_batch},
    {MSG_SLOT_BATCH_TAKE, shard_take_slot_batch},
    {MSG_FEED_CHANGES, shard_feed_changes},
    {MSG_FEED_COPY, shard_feed_copy},
    {MSG_FEED_DELIVER, shard_take_feed},
    {MSG_MOVE_PENDING, shard_confirm_move_pending},
    {MSG_FENCED_RESOLVE, shard_resolve_fenced_link},
    {MSG_SLOTS_FENCE, shard_fence},
    {MSG_SLOTS_ASSIGN, shard_assign_slots},
    {MSG_LINK_CREATE, shard_create_link},
    {MSG_LINKS_IMPORT, shard_import_links},
    {MSG_LINK_RESOLVE, shard_resolve_link},
    {MSG_LINK_GET, shard_get_link},
    {MSG_LINK_UPDATE, shard_update_link},
    {MSG_LINK_DELETE, shard_delete_link},
    {MSG_LINK_COUNT, shard_count_links},
    {MSG_LINK_LIST, shard_list_links},
    {MSG_LINK_AUDIT, shard_list_audit},
    {MSG_LINK_CHANGES, shard_list_changes},
    {MSG_IDEMPOTENCY, shard_claim_idempotency_key},
    {MSG_SLOT_WALK, shard_walk_slot},
    {MSG_LINK_REVOKE, shard_revoke_link},
    {MSG_LINK_MARK_HOST, shard_mark_host},
    {MSG_LINK_CHECKED, shard_record_check},
    {MSG_DECISION_FILE, shard_file_decision},
    {MSG_DECISION_REVIEW, shard_review_decision},
    {MSG_DECISION_LIST, shard_list_decisions},
};

const actor_t shard_actor = {
    .role = ROLE_SHARD,
    .handlers = handlers,
    .handler_count = COUNT_OF(handlers),
    .state_size = sizeof(shard_state_t),
    .derive = indexes_derive,
    .tick = tick,
    .committed = shard_refresh_ownership,
};
