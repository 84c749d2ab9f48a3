/* Repairs an allocator, moving its counter past every ID that it can have handed out. */
#include "proto/model/links/generated_code.h"
#include "storage/allocator/ranges.h"
#include "storage/repair/rebuild.h"

static status_t pass_range(rebuild_t *self, slice_t key, slice_t value, void *context) {
    (void)key;
    counter_t *counter = context;
    range_t range;
    TRY(view_decode(&self->view, &range_type, value, &range));
    if (range.end_range >= counter->current_counter)
        counter->current_counter = range.end_range + 1;
    counter->last_range_id = MAX(counter->last_range_id, range.id);
    return ST_OK;
}

status_t rebuild_allocator(rebuild_t *self) {
    repair_t *repair = self->repair;
    arena_t *arena = repair->arena;
    TRY(rebuild_walk_readable(self, FAMILY_RECORDS, NULL, rebuild_copy, NULL));
    counter_t counter;
    view_t long_lived = journal_view(self->journal, arena, repair->problem);
    TRY(allow_missing(VIEW_LOAD(&long_lived, FAMILY_RECORDS, COUNTER_KEY, counter, &counter)));
    key_range_t ranges = {range_key(arena, 0), range_key(arena, UINT64_MAX)};
    TRY(rebuild_walk_records(self, ranges, pass_range, &counter));
    if (repair->has_lost) {
        int64_t elapsed_ms = repair->now_ms - counter.last_updated_ms;
        counter.current_counter += IDS_IN_A_BURST + IDS_PER_MS * (uint64_t)MAX(elapsed_ms, 0);
        counter.last_range_id += REPAIR_JUMP;
        counter.last_updated_ms = repair->now_ms;
        counter.burst_used = 0;
    }
    change_t change = {0};
    /* Under a new key the IDs start over, and a shard refuses the few codes that then repeat. */
    if (counter.current_counter + IDS_IN_A_BURST > GENERATED_CODE_IDS) {
        counter.current_counter = 0;
        counter.permutation_key = SLICE("");
        change_delete_range(&change, arena, ranges.first, ranges.limit);
    }
    change_put(&change, arena, COUNTER_KEY, ENCODE(arena, counter, &counter));
    return rebuild_apply(self, &change);
}
