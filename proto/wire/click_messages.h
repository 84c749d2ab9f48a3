/* Bodies of the messages that analytics answers. */
#ifndef PROTO_WIRE_CLICK_MESSAGES_H
#define PROTO_WIRE_CLICK_MESSAGES_H

#include "proto/model/click.h"

/* The most days that one request for stats may cover. */
enum { STATS_MAX_DAYS = 3660, STATS_MAX_DAYS_BY_HOUR = 92 };

/* clang-format off */
#define CLICK_DELIVERY_FIELDS(F, R) \
    F(R, 1, bytes, batch) /* see click_batch.h */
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
/* clang-format on */

#endif
