/* Bodies of the messages between regions, and about them. */
#ifndef PROTO_WIRE_REGION_MESSAGES_H
#define PROTO_WIRE_REGION_MESSAGES_H

#include "proto/model/cluster/cluster.h"
#include "proto/wire/log_messages.h"

/* clang-format off */
/* What a region has learned from its --peer addresses, and from home. */
#define REGION_NEWS_FIELDS(F, R) \
    F(R, 1, region_list, reached) /* each with its `peers` */ \
    F(R, 2, cluster, home)        /* empty at home, and while that is away */ \
    F(R, 3, flag, may_take_share) /* it has all that home did before handing the number over */ \
    F(R, 4, flag, has_recovered)  /* since its restore, it has copied from every other */
RECORD(region_news, REGION_NEWS_FIELDS);

/* How far one actor of another region has been followed. */
#define BOOKMARK_FIELDS(F, R) \
    F(R, 1, u64, region) \
    F(R, 2, u64, member) \
    F(R, 3, u64, sequence)    /* counts the writes of this bookmark */ \
    F(R, 4, u64, generation)  /* differs after a restore or a takeover, when all is copied again */ \
    F(R, 5, position, position) /* for analytics, the index is the next entry */ \
    F(R, 6, flag, is_copying) \
    F(R, 7, bytes, next_key)
RECORD(bookmark, BOOKMARK_FIELDS);

/* For a shard, only the records and the bookmark's region count. */
#define REGION_DELIVERY_FIELDS(F, R) \
    F(R, 1, bookmark, bookmark) /* stored with the records, if its sequence is the next */ \
    F(R, 2, raw_record_list, records) \
    F(R, 3, flag, is_copy)      /* they are all that there is from `from_key` up to the next key */ \
    F(R, 4, bytes, from_key)
RECORD(region_delivery, REGION_DELIVERY_FIELDS);

#define PEER_STATUS_FIELDS(F, R) \
    F(R, 1, u64, number) \
    F(R, 2, i64, lag_ms)      /* since this region last had all of that one's changes */ \
    F(R, 3, flag, is_copying)
RECORD(peer_status, PEER_STATUS_FIELDS);
LIST(peer_status);

#define PEER_REPORT_FIELDS(F, R) \
    F(R, 1, peer_status_list, peers)
RECORD(peer_report, PEER_REPORT_FIELDS);
/* clang-format on */

#endif
