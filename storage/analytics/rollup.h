/* A rollup is the sum of the clicks of one link or one tenant on one day, with its hours. Merging
 * rollups of the same day gives the same bytes in any order and grouping, as long as the day has at
 * most ROLLUP_MAX_REFERRERS referrers.
 *
 * Hours are stored inside the day's row because every row that a click touches costs a RocksDB
 * write, which is most of the cost of a click. */
#ifndef STORAGE_ANALYTICS_ROLLUP_H
#define STORAGE_ANALYTICS_ROLLUP_H

#include "storage/analytics/breakdown.h"
#include "storage/analytics/sketch.h"

enum { ROLLUP_MAX_REFERRERS = 100, HOURS_A_DAY = 24 };

/* clang-format off */
/* Every field but bot_clicks counts only humans. An hour is also stored as a rollup, without the
 * last three fields. */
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

/* Gives the same result as a builder with one click, but faster. Most links have only one click in
 * a write group. */
rollup_t rollup_of_click(arena_t *arena, const click_t *click);

typedef struct rollup_builder rollup_builder_t;

/* The builder is allocated in the arena, and needs no freeing. */
rollup_builder_t *rollup_builder_new(arena_t *arena);
void rollup_builder_add(rollup_builder_t *self, const click_t *click);
/* The bytes must outlive the builder. */
void rollup_builder_add_encoded(rollup_builder_t *self, slice_t rollup);
/* Call it once. */
rollup_t rollup_builder_finish(rollup_builder_t *self);

/* A store_merge_fn. */
void rollup_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged);

#endif
