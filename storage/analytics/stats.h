/* Answers stats queries from rollups alone, reading one row a day however many clicks it had. */
#ifndef STORAGE_ANALYTICS_STATS_H
#define STORAGE_ANALYTICS_STATS_H

#include "storage/analytics/deferred.h"

/* ST_BAD_REQUEST for an impossible link or range. A link without clicks has empty stats. */
status_t stats_read(deferred_t *deferred, const view_t *view, const stats_request_t *request,
                    stats_t *stats);

#endif
