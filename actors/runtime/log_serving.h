/* Serving an actor's change log, and copies of its records, to a log follower. Each call's request
 * is a log_query and its reply a log_page. */
#ifndef ACTORS_RUNTIME_LOG_SERVING_H
#define ACTORS_RUNTIME_LOG_SERVING_H

#include "actors/runtime/actor.h"

/* Reads the changes after the query's position, and sets the page's `through`, `missed` and `more`.
 * With none, it makes a quick read wait. */
status_t call_follow_log(call_t *call, change_list_t *changes);

typedef bool record_filter_fn(const call_t *call, raw_record_t record);

/* Adds the range's records to the page: all of them, or those that `is_wanted` accepts. Each that
 * is read counts against `bytes_left`; when that runs out, it sets `more` and `next_key`. */
status_t call_copy_range(call_t *call, key_range_t range, record_filter_fn *is_wanted,
                         int64_t *bytes_left);

/* Follows the log, and adds the changed records that are wanted to the page. A region is sent no
 * change that came from a region, and may be as far behind as the log reaches. */
typedef enum { READ_BY_GATEWAY, READ_BY_REGION } log_reader_kind_t;
status_t call_list_changed_records(call_t *call, log_reader_kind_t reader,
                                   record_filter_fn *is_wanted);

/* Answers another region's REGION_COPY. */
status_t call_serve_region_copy(call_t *call, record_filter_fn *is_wanted);

#endif
