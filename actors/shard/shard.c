#include "actors/shard/shard.h"

#include "actors/shard/handlers.h"
#include "storage/shard/indexes.h"
#include "storage/shard/slot_counters.h"

/* The links are counted only when someone asks. If the count cannot be read, the other metrics must
 * still say that the store is damaged. */
static status_t report_metrics(call_t *call) {
    ownership_t ownership;
    uint64_t count;
    if (ownership_load(&call->view, &ownership) == ST_OK &&
        slot_counters_sum(&call->view, INDEX_COUNT, SLICE(""), &ownership.owned, &count) == ST_OK)
        metric_set(call->metrics, METRIC_LINKS, (int64_t)count);
    return call_report_metrics(call);
}

static status_t count_bytes(call_t *call) {
    return call_has_version(call, DEPLOYMENT_V2)
               ? indexes_count_more_bytes(call->journal, &call->view, &call->wait)
               : ST_OK;
}

static status_t tick(call_t *call) {
    TRY(shard_prune_audit(call));
    TRY(shard_forget_idempotency_keys(call));
    TRY(shard_sweep(call));
    return shard_clean_up(call);
}

static const handler_t handlers[] = {{MSG_METRICS, report_metrics}, SHARD_HANDLERS(HANDLER_AS_ROW)};

const actor_t shard_actor = {
    .role = ROLE_SHARD,
    .handlers = handlers,
    .handler_count = COUNT_OF(handlers),
    .state_size = sizeof(shard_state_t),
    .derive = indexes_derive,
    .priority_of = shard_priority_of,
    .tick = tick,
    .maintain = count_bytes,
    .committed = shard_refresh_ownership,
};
