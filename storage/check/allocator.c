/* The allocator's ranges against one another and against its counter. */
#include <inttypes.h>

#include "proto/model/links/generated_code.h"
#include "storage/allocator/ranges.h"
#include "storage/check/verifier.h"

typedef struct {
    counter_t counter;
    uint64_t first_free; /* past the ranges so far */
} counts_t;

static status_t check_record(verifier_t *self, slice_t key, slice_t value, void *context) {
    counts_t *counts = context;
    range_t range;
    if (!slice_starts_with(key, slice_head(range_key(self->view.arena, 0), 1))) {
        self->findings->unknown_records += !slice_equal(key, COUNTER_KEY);
        return ST_OK;
    }
    if (!verifier_decode(self, key, value, &range_type, &range) ||
        !verifier_expect_key(self, key, range_key(self->view.arena, range.id)))
        return ST_OK;
    if (range.start_range < counts->first_free || range.end_range < range.start_range)
        verifier_fault(self, "range %" PRIu64 " overlaps an earlier one, or is empty", range.id);
    if (range.end_range >= counts->counter.current_counter ||
        range.id > counts->counter.last_range_id)
        verifier_fault(self, "range %" PRIu64 " is past the counter, so it could be leased again",
                       range.id);
    counts->first_free = range.end_range + 1;
    return ST_OK;
}

status_t check_allocator(verifier_t *self) {
    counts_t counts = {0};
    TRY(allow_missing(
        VIEW_LOAD(&self->view, FAMILY_RECORDS, COUNTER_KEY, counter, &counts.counter)));
    size_t key_bytes = counts.counter.permutation_key.len;
    if (counts.counter.current_counter > GENERATED_CODE_IDS ||
        (key_bytes && key_bytes != GENERATED_CODE_KEY_BYTES))
        verifier_fault(self, "the counter is out of bounds, or its key is damaged");
    return verifier_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record, &counts);
}
