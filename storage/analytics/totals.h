/* Running totals of clicks, so that listings and limits need not read a rollup for each day. */
#ifndef STORAGE_ANALYTICS_TOTALS_H
#define STORAGE_ANALYTICS_TOTALS_H

#include "proto/wire/click_messages.h"
#include "storage/core/view.h"

/* A store_merge_fn for every derived row of analytics. */
void analytics_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged);

/* For each link its total, and for each tenant its total in the month of `now_ms`. */
status_t totals_read(const view_t *view, uint64_t generation, click_link_list_t links,
                     int64_t now_ms, click_total_list_t *totals);

/* The tenant's links with the most human clicks in the range. */
status_t totals_rank(const view_t *view, uint64_t generation, const ranking_request_t *request,
                     ranking_t *ranking);

#endif
