/* A rollup: what the clicks of one link or one tenant on one day add up to, hours included. Rollups
 * of the same day add up in any order and grouping to the same bytes, as long as the day has at
 * most ROLLUP_MAX_REFERRERS referrers.
 *
 * Hours are inside the day's row because each row that a click touches costs a RocksDB write, and
 * that is most of what a click costs. */
#ifndef STORAGE_ANALYTICS_ROLLUP_H
#define STORAGE_ANALYTICS_ROLLUP_H

#include "storage/analytics/breakdown.h"
#include "storage/analytics/sketch.h"

enum { ROLLUP_MAX_REFERRERS = 100, HOURS_A_DAY = 24 };

/* clang-format off */
/* All but bot_clicks is about humans. An hour is a rollup too, without the last three fields. */
#define ROLLUP_FIELDS(F, R) \
    F(R, 1, u64, human_clicks) \
    F(R, 2, u64, bot_clicks) \
    F(R, 3, bytes, visitors)  /* a sketch */ \
    F(R, 4, bytes, countries) /* a packed breakdown, like devices and referrers */ \
    F(R, 5, u64, hour)        /* when `hours` is empty: the hour of every click */ \
    F(R, 6, bytes, devices)   /* named by one byte, a device_t */ \
    F(R, 7, bytes, referrers) \
    F(R, 8, bytes, hours)     /* an encoded rollup_list, which stats by day need not read */
RECORD(rollup, ROLLUP_FIELDS);
LIST(rollup);
/* clang-format on */

/* The hours that have clicks, ascending. False when they cannot be read. */
bool rollup_hours(const rollup_t *self, arena_t *arena, rollup_list_t *hours);

/* What a builder makes of one click, only faster. Most links have no more in a group of writes. */
rollup_t rollup_of_click(arena_t *arena, const click_t *click);

typedef struct rollup_builder rollup_builder_t;

/* It lives in the arena. */
rollup_builder_t *rollup_builder_new(arena_t *arena);
void rollup_builder_add(rollup_builder_t *self, const click_t *click);
/* Call it once. */
rollup_t rollup_builder_finish(rollup_builder_t *self);

/* A store_merge_fn. */
void rollup_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged);

#endif
