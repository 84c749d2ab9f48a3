/* Every row that analytics keeps.
 *
 *   records   e number day               a click_batch, all of that day; numbered by arrival
 *             n                          how many entries and clicks were ever logged
 *             s source page              which event ids have been counted
 *   derived   l tenant domain code day   a link's rollup
 *             t tenant day               a tenant's rollup
 */
#ifndef STORAGE_ANALYTICS_KEYS_H
#define STORAGE_ANALYTICS_KEYS_H

#include "proto/model/click.h"

slice_t click_log_key(arena_t *arena, uint64_t number, uint64_t day);
bool key_is_in_click_log(slice_t key);
slice_t click_log_end_key(void);
slice_t seen_page_key(arena_t *arena, uint64_t source, uint64_t page);

/* The tenant's when the link has no code. */
slice_t rollup_key(arena_t *arena, const click_link_t *link, uint64_t day);
uint64_t rollup_key_day(slice_t key);

#endif
