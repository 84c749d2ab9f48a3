/* Reading the counts that analytics keeps, for a link or for the caller's tenant. */
#ifndef GATEWAY_SERVICE_STATS_H
#define GATEWAY_SERVICE_STATS_H

#include "gateway/service/operation.h"

/* The UTC days that these times fall in, both included. */
typedef struct {
    bool has_from; /* otherwise the range starts with the first click that it can reach */
    int64_t from_ms, to_ms;
    bool by_hour;
} stats_range_t;

typedef struct {
    stats_request_t range; /* the one that was used */
    stats_t stats;
    /* Links and imported clicks have no days, so they are the same for any range. */
    link_count_t count;
    bool knows_count; /* if not, the operation's problem says why */
} stats_report_t;

/* For the whole tenant when `name` is NULL. */
status_t stats_get(const operation_t *operation, const link_name_t *name, stats_range_t range,
                   stats_report_t *report);
status_t stats_rank_links(const operation_t *operation, stats_range_t range, uint64_t limit,
                          ranking_t *ranking);

/* Clicks outlast their link, and replayed ones may never have had one. */
typedef enum { EXISTENCE_UNKNOWN, EXISTENCE_YES, EXISTENCE_NO } existence_t;

/* One for each link of the ranking. Once a shard fails to answer, the rest are unknown, so that the
 * reply waits for one timeout at most. */
existence_t *stats_find_ranked_links(const operation_t *operation, const ranking_t *ranking);

#endif
