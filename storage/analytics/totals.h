/* Running totals of clicks, so that listings and limits need not read a rollup for each day. */
#ifndef STORAGE_ANALYTICS_TOTALS_H
#define STORAGE_ANALYTICS_TOTALS_H

#include "storage/analytics/deferred.h"

/* A zeroed total is empty. */
void total_add(click_total_t *sum, const click_total_t *part);

/* A store_merge_fn for every derived row of analytics. */
void analytics_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged);

/* For each link its total, and for each tenant its total in the month of `now_ms`. */
status_t totals_read(deferred_t *deferred, const view_t *view, click_link_list_t links,
                     int64_t now_ms, click_total_list_t *totals);

#endif
