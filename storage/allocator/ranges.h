/* The allocator's records.
 *
 *     C       the counter
 *     R id    a leased range
 */
#ifndef STORAGE_ALLOCATOR_RANGES_H
#define STORAGE_ALLOCATOR_RANGES_H

#include "proto/wire/cluster_messages.h"
#include "storage/core/view.h"

#define COUNTER_KEY SLICE("C")

/* The allocator never hands out more than one burst of IDs plus IDS_PER_MS for each millisecond
 * that passes. A restore relies on this bound to know how far ahead to move the counter. */
enum { IDS_IN_A_BURST = 250 * 1000 * 1000, IDS_PER_MS = 2 };

/* clang-format off */
#define COUNTER_FIELDS(F, R) \
    F(R, 1, u64, current_counter) /* the first ID never handed out */ \
    F(R, 2, u64, range_size) \
    F(R, 3, i64, last_updated_ms) \
    F(R, 4, u64, last_range_id) \
    F(R, 5, bytes, permutation_key) \
    F(R, 6, u64, burst_used)      /* as of the last update */
RECORD(counter, COUNTER_FIELDS);
/* clang-format on */

slice_t range_key(arena_t *arena, uint64_t id);

/* Lists up to `limit` committed ranges whose id is at least `first_id`, in either direction. */
status_t ranges_list(const view_t *view, uint64_t first_id, scan_direction_t direction,
                     size_t limit, range_list_t *ranges);

#endif
