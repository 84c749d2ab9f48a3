/* The clicks of a window, summed in memory for each link and each tenant. Each of those is an
 * "owner", and owners are numbered from 0. */
#ifndef STORAGE_ANALYTICS_WINDOW_SUMS_H
#define STORAGE_ANALYTICS_WINDOW_SUMS_H

#include "proto/wire/click_messages.h"
#include "storage/analytics/maintenance.h"

typedef struct window_sums window_sums_t;

/* It starts empty. */
window_sums_t *window_sums_new(const window_t *window);
void window_sums_destroy(window_sums_t **self_p);

/* Whether these are the sums of that window, or of its start. */
bool window_sums_are_of(const window_sums_t *self, const window_t *window);
/* Reads the entries that the window has gained since the last call. */
status_t window_sums_catch_up(window_sums_t *self, const view_t *view, const window_t *window);

size_t window_sums_count(const window_sums_t *self);
bool window_sums_find(const window_sums_t *self, const click_link_t *link, size_t *owner);
/* Returns the owners whose names come after `name`, in order. They last until the sums change. */
u64_list_t window_sums_after(window_sums_t *self, slice_t name);

/* As click_link_join spells it. */
slice_t window_sums_name(const window_sums_t *self, size_t owner);
click_total_t window_sums_total(const window_sums_t *self, size_t owner);
/* Returns an encoded rollup. */
slice_t window_sums_rollup(const window_sums_t *self, size_t owner, arena_t *arena);

#endif
