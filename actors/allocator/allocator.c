#include "actors/allocator/allocator.h"

#include "proto/base/random.h"
#include "proto/model/links/generated_code.h"
#include "storage/allocator/ranges.h"

enum { PRUNE_BATCH = 200, LISTED_RANGES = 200, MAX_EXHAUSTED = 16, SHORTEST_CUT_RANGE = 1000 };

/* Rows are in order of age, so expiry and pruning only ever move forward through them. */
typedef struct {
    uint64_t next_to_expire;
    uint64_t next_to_prune;
} allocator_state_t;

static status_t load_counter(const call_t *call, counter_t *counter) {
    return allow_missing(VIEW_LOAD(&call->view, FAMILY_RECORDS, COUNTER_KEY, counter, counter));
}

static status_t mark_exhausted(call_t *call, uint64_t id, uint64_t instance) {
    range_t range;
    slice_t key = range_key(call->arena, id);
    TRY(allow_missing(VIEW_LOAD(&call->view, FAMILY_RECORDS, key, range, &range)));
    if (range.id && range.service_instance_id == instance) {
        range.status = RANGE_EXHAUSTED;
        CALL_PUT(call, key, range, &range);
    }
    return ST_OK;
}

/* Shortens a large range to what is left of the burst. */
static status_t charge_burst(call_t *call, counter_t *counter) {
    /* If the clock steps back, the same period must not refill the burst twice. */
    if (call->now_ms > counter->last_updated_ms) {
        uint64_t earned = (uint64_t)(call->now_ms - counter->last_updated_ms) * IDS_PER_MS;
        counter->burst_used -= MIN(earned, counter->burst_used);
        counter->last_updated_ms = call->now_ms;
    }
    uint64_t left = counter->burst_used < IDS_IN_A_BURST ? IDS_IN_A_BURST - counter->burst_used : 0;
    if (left >= SHORTEST_CUT_RANGE && left < counter->range_size)
        counter->range_size = left;
    counter->burst_used += counter->range_size;
    if (counter->burst_used <= IDS_IN_A_BURST)
        return ST_OK;
    return problem_set(call->problem, ST_BUSY,
                       "the allocator hands out %d IDs a second after a restore or a burst of %d; "
                       "try again shortly",
                       IDS_PER_MS * 1000, IDS_IN_A_BURST);
}

static status_t lease_range(call_t *call) {
    const lease_request_t *request = call->request;
    for (size_t i = 0; i < request->exhausted.count && i < MAX_EXHAUSTED; i++)
        TRY(mark_exhausted(call, request->exhausted.items[i], request->service_instance_id));

    counter_t counter;
    TRY(load_counter(call, &counter));
    if (!counter.permutation_key.len)
        counter.permutation_key = random_bytes(call->arena, GENERATED_CODE_KEY_BYTES);
    counter.range_size = (uint64_t)call->settings->range_size;
    if (counter.current_counter + counter.range_size > GENERATED_CODE_IDS)
        return problem_set(call->problem, ST_NO_FREE_CODE,
                           "every generated code has been used; give links aliases");
    TRY(charge_burst(call, &counter));
    range_t range = {.id = ++counter.last_range_id,
                     .service_instance_id = request->service_instance_id,
                     .start_range = counter.current_counter,
                     .end_range = counter.current_counter + counter.range_size - 1,
                     .allocated_at_ms = call->now_ms,
                     .expires_at_ms = call->now_ms + RANGE_LIFETIME_MS,
                     .status = RANGE_ACTIVE};
    counter.current_counter = range.end_range + 1;
    CALL_PUT(call, COUNTER_KEY, counter, &counter);
    CALL_PUT(call, range_key(call->arena, range.id), range, &range);
    *(lease_t *)call->reply = (lease_t){range, counter.permutation_key};
    metric_add(call->metrics, METRIC_RANGES_LEASED, 1);
    return ST_OK;
}

static status_t list_ranges(call_t *call) {
    range_table_t *table = call->reply;
    counter_t counter;
    TRY(ranges_list(&call->view, 0, SCAN_BACKWARD, LISTED_RANGES, &table->ranges));
    TRY(load_counter(call, &counter));
    table->current_counter = counter.current_counter;
    return ST_OK;
}

/* The next rows whose expiry is `age_ms` or more ago. */
static status_t take_old_ranges(call_t *call, uint64_t *next_id, int64_t age_ms,
                                range_list_t *ranges) {
    TRY(ranges_list(&call->view, *next_id, SCAN_FORWARD, PRUNE_BATCH, ranges));
    size_t old = 0;
    while (old < ranges->count && ranges->items[old].expires_at_ms + age_ms <= call->now_ms)
        *next_id = ranges->items[old++].id + 1;
    ranges->count = old;
    call->wait |= old == PRUNE_BATCH;
    return ST_OK;
}

static status_t expire_and_prune(call_t *call) {
    allocator_state_t *state = call->state;
    range_list_t ranges;
    TRY(take_old_ranges(call, &state->next_to_expire, 0, &ranges));
    for (size_t i = 0; i < ranges.count; i++) {
        range_t *range = &ranges.items[i];
        if (range->status == RANGE_ACTIVE) {
            range->status = RANGE_EXPIRED;
            CALL_PUT(call, range_key(call->arena, range->id), range, range);
        }
    }
    TRY(take_old_ranges(call, &state->next_to_prune, RANGE_KEPT_MS, &ranges));
    for (size_t i = 0; i < ranges.count; i++)
        change_delete(&call->change, call->arena, range_key(call->arena, ranges.items[i].id));
    return ST_OK;
}

static const handler_t handlers[] = {
    {MSG_RANGE_LEASE, lease_range},
    {MSG_RANGE_LIST, list_ranges},
};

const actor_t allocator_actor = {
    .role = ROLE_ALLOCATOR,
    .handlers = handlers,
    .handler_count = COUNT_OF(handlers),
    .state_size = sizeof(allocator_state_t),
    .tick = expire_and_prune,
};
