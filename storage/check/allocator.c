/* The allocator's ranges against one another and against its counter. */
#include <inttypes.h>

#include "proto/model/links/generated_code.h"
#include "storage/allocator/ranges.h"
#include "storage/check/checker.h"

typedef struct {
    counter_t counter;
    uint64_t first_free; /* past the ranges so far */
} tally_t;

static status_t check_record(checker_t *self, slice_t key, slice_t value, void *context) {
    tally_t *tally = context;
    range_t range;
    if (!slice_starts_with(key, slice_head(range_key(self->view.arena, 0), 1))) {
        self->verdict->unknown_records += !slice_equal(key, COUNTER_KEY);
        return ST_OK;
    }
    if (!checker_decode(self, key, value, &range_type, &range) ||
        !checker_expect_key(self, key, range_key(self->view.arena, range.id)))
        return ST_OK;
    if (range.start_range < tally->first_free || range.end_range < range.start_range)
        checker_fault(self, "range %" PRIu64 " overlaps an earlier one, or is empty", range.id);
    if (range.end_range >= tally->counter.current_counter ||
        range.id > tally->counter.last_range_id)
        checker_fault(self, "range %" PRIu64 " is past the counter, so it could be leased again",
                      range.id);
    tally->first_free = range.end_range + 1;
    return ST_OK;
}

status_t check_allocator(checker_t *self) {
    tally_t tally = {0};
    TRY(allow_missing(
        VIEW_LOAD(&self->view, FAMILY_RECORDS, COUNTER_KEY, counter, &tally.counter)));
    size_t key_bytes = tally.counter.permutation_key.len;
    if (tally.counter.current_counter > GENERATED_CODE_IDS ||
        (key_bytes && key_bytes != GENERATED_CODE_KEY_BYTES))
        checker_fault(self, "the counter is out of bounds, or its key is damaged");
    return checker_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record, &tally);
}
