/* Links on their way to and from other regions. */
#include "actors/shard/handlers.h"
#include "actors/runtime/log_serving.h"
#include "storage/shard/keys.h"
#include "storage/shard/merging.h"

/* A link is never removed, except from a shard that its slot has left. */
static bool is_fed(const call_t *call, account_record_t record) {
    const feed_request_t *request = call->request;
    duties_t duties = ((const feed_page_t *)call->reply)->duties;
    return record.value.len && merging_takes(shard_key_kind(record.key)) &&
           (!request->only_own ||
            duties_decider(duties, shard_key_name(record.key).code) == duties.own);
}

status_t shard_feed_changes(call_t *call) {
    TRY(shard_duties(call, &((feed_page_t *)call->reply)->duties));
    return call_feed_changes(call, is_fed);
}

status_t shard_feed_copy(call_t *call) {
    TRY(shard_duties(call, &((feed_page_t *)call->reply)->duties));
    return call_feed_copy(call, is_fed);
}

/* No answer is stored for a retry, which finds nothing new. */
status_t shard_take_feed(call_t *call) {
    const feed_delivery_t *delivery = call->request;
    duties_t duties;
    TRY(shard_duties(call, &duties));
    for (size_t i = 0; i < delivery->records.count; i++) {
        account_record_t record = delivery->records.items[i];
        link_name_t name = shard_key_name(record.key);
        unsigned decider = duties_decider(duties, name.code);
        TRY(shard_check_owner(call, &name));
        TRY(merging_take(&call->view, &call->change, record.key, record.value,
                         decider == delivery->bookmark.region));
        metric_add(call->metrics, METRIC_REGION_RECORDS, call->change.edits.count > 0);
        /* What a restored region gets back from one of the others, the rest may lack. */
        call->change.is_foreign = decider != duties.own;
        TRY(call_submit(call));
    }
    return ST_OK;
}
