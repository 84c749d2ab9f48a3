/* Sends links to other regions, and merges those that they send. */
#include "actors/runtime/log_serving.h"
#include "actors/shard/handlers.h"
#include "storage/shard/keys.h"
#include "storage/shard/region_merge.h"

/* Deletes are not sent, because a shard deletes a link's record only when its slot has left. */
static bool is_replicated(const call_t *call, raw_record_t record) {
    const log_query_t *request = call->request;
    region_ownership_t region_ownership = ((const log_page_t *)call->reply)->region_ownership;
    return record.value.len && region_merge_exchanges(shard_key_kind(record.key)) &&
           (!request->only_own ||
            region_decider_of(region_ownership, shard_key_name(record.key).code) ==
                region_ownership.own);
}

status_t shard_serve_region_changes(call_t *call) {
    TRY(shard_region_ownership(call, &((log_page_t *)call->reply)->region_ownership));
    return call_list_changed_records(call, READ_BY_REGION, is_replicated);
}

status_t shard_serve_region_copy(call_t *call) {
    TRY(shard_region_ownership(call, &((log_page_t *)call->reply)->region_ownership));
    return call_serve_region_copy(call, is_replicated);
}

/* No answer is stored for a retry, which finds nothing new. */
status_t shard_take_region_records(call_t *call) {
    const region_delivery_t *delivery = call->request;
    region_ownership_t region_ownership;
    TRY(shard_region_ownership(call, &region_ownership));
    for (size_t i = 0; i < delivery->records.count; i++) {
        raw_record_t record = delivery->records.items[i];
        link_name_t name = shard_key_name(record.key);
        unsigned decider = region_decider_of(region_ownership, name.code);
        TRY(shard_check_owner(call, &name));
        TRY(region_merge_record(&call->view, &call->change, record.key, record.value,
                                decider == delivery->bookmark.region));
        metric_add(call->metrics, METRIC_REGION_RECORDS, call->change.edits.count > 0);
        /* Records that a restored region gets back are passed on, because the other regions may
         * lack them. */
        call->change.is_foreign = decider != region_ownership.own;
        TRY(call_submit(call));
    }
    return ST_OK;
}
