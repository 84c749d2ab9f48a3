/* Serving the change log to whoever follows it. */
#ifndef ACTORS_RUNTIME_LOG_SERVING_H
#define ACTORS_RUNTIME_LOG_SERVING_H

#include "actors/runtime/actor.h"

typedef struct {
    change_list_t changes;
    position_t through;
    bool missed; /* the follower must start afresh from `through` */
    bool more;
} log_page_t;

/* The next changes after a position, for a quick read. With none, it makes the call wait. */
status_t call_follow_log(call_t *call, position_t after, log_page_t *page);

/* These answer another region's FEED_CHANGES and FEED_COPY. Set the reply's `region_ownership`
 * first. */
typedef bool feed_filter_fn(const call_t *call, account_record_t record);
status_t call_feed_changes(call_t *call, feed_filter_fn *is_wanted);
status_t call_feed_copy(call_t *call, feed_filter_fn *is_wanted);

#endif
