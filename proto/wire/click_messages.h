/* Bodies of the messages that analytics answers. */
#ifndef PROTO_WIRE_CLICK_MESSAGES_H
#define PROTO_WIRE_CLICK_MESSAGES_H

#include "proto/model/clicks/click.h"

/* The most days that one request for stats may cover. */
enum { STATS_MAX_DAYS = 3660, STATS_MAX_DAYS_BY_HOUR = 92 };
enum { TOTALS_MAX_LINKS = 1000, RANKING_MAX_LINKS = 100 };

/* clang-format off */
#define CLICK_DELIVERY_FIELDS(F, R) \
    F(R, 1, bytes, batch) /* see click_batch.h */ \
    F(R, 2, flag, is_foreign) /* from another region's log, so repeats are to be expected */
RECORD(click_delivery, CLICK_DELIVERY_FIELDS);

#define CLICK_RECEIPT_FIELDS(F, R) \
    F(R, 1, u64, accepted) \
    F(R, 2, u64, duplicates)
RECORD(click_receipt, CLICK_RECEIPT_FIELDS);

#define STATS_REQUEST_FIELDS(F, R) \
    F(R, 1, click_link, link) /* without a code, all of the tenant's links */ \
    F(R, 2, u64, first_day)   /* days since 1970 */ \
    F(R, 3, u64, last_day)    /* inclusive */ \
    F(R, 4, flag, by_hour)
RECORD(stats_request, STATS_REQUEST_FIELDS);

/* A day or an hour. */
#define PERIOD_FIELDS(F, R) \
    F(R, 1, i64, start_ms) \
    F(R, 2, u64, human_clicks) \
    F(R, 3, u64, bot_clicks) \
    F(R, 4, u64, unique_estimate) \
    F(R, 5, text, top_country)
RECORD(period, PERIOD_FIELDS);
LIST(period);

/* A name's part of the human clicks. */
#define SHARE_FIELDS(F, R) \
    F(R, 1, text, name) /* empty for clicks that have none */ \
    F(R, 2, u64, clicks)
RECORD(share, SHARE_FIELDS);
LIST(share);

#define STATS_FIELDS(F, R) \
    F(R, 1, period, total) \
    F(R, 2, period_list, periods) /* only those with clicks, ascending */ \
    F(R, 3, share_list, countries) /* each list has the largest first */ \
    F(R, 4, share_list, devices) \
    F(R, 5, share_list, referrers) /* the largest only, so they may not add up to the total */
RECORD(stats, STATS_FIELDS);

#define CLICK_TOTAL_FIELDS(F, R) \
    F(R, 1, u64, human_clicks) \
    F(R, 2, u64, bot_clicks) \
    F(R, 3, u64, first_day) \
    F(R, 4, u64, last_day)
RECORD(click_total, CLICK_TOTAL_FIELDS);
LIST(click_total);

#define TOTALS_REQUEST_FIELDS(F, R) \
    F(R, 1, click_link_list, links) /* one without a code is its tenant, in this UTC month */
RECORD(totals_request, TOTALS_REQUEST_FIELDS);

#define CLICK_TOTALS_FIELDS(F, R) \
    F(R, 1, click_total_list, totals) /* in the same order */
RECORD(click_totals, CLICK_TOTALS_FIELDS);

#define RANKING_REQUEST_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, u64, first_day) \
    F(R, 3, u64, last_day) \
    F(R, 4, u64, limit)
RECORD(ranking_request, RANKING_REQUEST_FIELDS);

#define RANKED_LINK_FIELDS(F, R) \
    F(R, 1, click_link, link) \
    F(R, 2, click_total, total)
RECORD(ranked_link, RANKED_LINK_FIELDS);
LIST(ranked_link);

#define RANKING_FIELDS(F, R) \
    F(R, 1, ranked_link_list, links) \
    F(R, 2, flag, is_partial) /* a link that was not tried might belong in it */
RECORD(ranking, RANKING_FIELDS);

#define EXCERPT_REQUEST_FIELDS(F, R) \
    F(R, 1, u64, first_entry) \
    F(R, 2, u64, first_day) /* entries of other days are passed over */ \
    F(R, 3, u64, last_day) \
    F(R, 4, u64, page_bytes) /* 0 for as many as analytics will send */ \
    F(R, 5, u64, unless_via) /* pass over what came from the region of this number less one */ \
    F(R, 6, text, for_tenant) /* whose turns at the scanner it uses; it filters nothing */
RECORD(excerpt_request, EXCERPT_REQUEST_FIELDS);

#define LOG_ENTRY_FIELDS(F, R) \
    F(R, 1, u64, number) \
    F(R, 2, bytes, batch)
RECORD(log_entry, LOG_ENTRY_FIELDS);
LIST(log_entry);

#define LOG_EXCERPT_FIELDS(F, R) \
    F(R, 1, log_entry_list, entries) \
    F(R, 2, u64, next_entry) /* where to go on */ \
    F(R, 3, u64, end_entry)  /* the number that the next new entry will get */
RECORD(log_excerpt, LOG_EXCERPT_FIELDS);

#define REBUILD_STATUS_FIELDS(F, R) \
    F(R, 1, u64, generation)      /* rises when a rebuild ends */ \
    F(R, 2, u64, first_whole_day) /* earlier days are pruned, and are not rebuilt */
RECORD(rebuild_status, REBUILD_STATUS_FIELDS);
/* clang-format on */

#endif
