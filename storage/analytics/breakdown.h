/* A breakdown counts clicks by name, such as by country or by referrer. A zeroed breakdown_t is
 * empty and ready for use. */
#ifndef STORAGE_ANALYTICS_BREAKDOWN_H
#define STORAGE_ANALYTICS_BREAKDOWN_H

#include "proto/base/interner.h"
#include "proto/wire/click_messages.h"

typedef struct {
    interner_t names;
    u64_list_t clicks;
} breakdown_t;

/* A name has at most 255 bytes. */
void breakdown_add(breakdown_t *self, arena_t *arena, slice_t name, uint64_t clicks);
/* Adds the result of breakdown_pack. Safe for any bytes. */
void breakdown_add_packed(breakdown_t *self, arena_t *arena, slice_t packed);

/* Returns the `most` largest shares, largest first. Ties are ordered by name. */
share_list_t breakdown_shares(const breakdown_t *self, arena_t *arena, size_t most);
/* Encodes the `most` largest shares for storage. */
slice_t breakdown_pack(const breakdown_t *self, arena_t *arena, size_t most);
/* Returns a packed breakdown that holds one click under that name. */
slice_t breakdown_of_one(arena_t *arena, slice_t name);

/* Returns the name of the largest share that has a name. It points into `packed`. */
slice_t breakdown_top(slice_t packed);

enum { LETTERS = 26 };

/* Adds up many packed breakdowns by country, without a look-up for each share. A zeroed one is
 * empty and ready. */
typedef struct {
    uint64_t by_letters[LETTERS][LETTERS];
    breakdown_t others;
} country_sums_t;

void country_sums_add(country_sums_t *self, arena_t *arena, slice_t packed);
/* Ordered like breakdown_shares. Call it once. */
share_list_t country_sums_finish(country_sums_t *self, arena_t *arena);

#endif
