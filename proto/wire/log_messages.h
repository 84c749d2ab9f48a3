/* Bodies of the messages that read an actor's change log or copy its records, page by page. All of
 * them are a log_query and a log_page in C, though some number the fields in their own way. */
#ifndef PROTO_WIRE_LOG_MESSAGES_H
#define PROTO_WIRE_LOG_MESSAGES_H

#include "proto/model/cluster/region.h"
#include "proto/model/links/link_name.h"
#include "proto/wire/envelope.h"

/* clang-format off */
/* A record as its actor stores it. */
#define RAW_RECORD_FIELDS(F, R) \
    F(R, 1, bytes, key) \
    F(R, 2, bytes, value) /* empty when it was deleted */
RECORD(raw_record, RAW_RECORD_FIELDS);
LIST(raw_record);

#define LINK_CHANGE_FIELDS(F, R) \
    F(R, 1, u64, index) \
    F(R, 2, link_name, name)
RECORD(link_change, LINK_CHANGE_FIELDS);
LIST(link_change);

#define LOG_QUERY_FIELDS(F, R) \
    F(R, 1, position, after)  /* for changes: the last page's `through` */ \
    F(R, 2, bytes, from_key)  /* for a copy: the last page's `next_key` */ \
    F(R, 3, flag, only_own)   /* leave out links that the actor's region does not decide */ \
    F(R, 4, u64, page_bytes)  /* 0 for as many as the actor will send */ \
    F(R, 5, u64, move_id) \
    F(R, 6, u64, kind)        /* a slot_batch_kind_t */
RECORD(log_query, LOG_QUERY_FIELDS);

#define LOG_PAGE_FIELDS(F, R) \
    F(R, 1, raw_record_list, records) \
    F(R, 2, position, through) \
    F(R, 3, flag, missed)     /* the log does not go on from `after`; `through` is its end */ \
    F(R, 4, flag, more) \
    F(R, 5, bytes, next_key) \
    F(R, 6, region_ownership, region_ownership) /* for another region: as the actor sees it */ \
    F(R, 7, link_change_list, links) /* for a gateway: the links that changed */ \
    F(R, 8, bytes, slots)            /* and the slot set that the shard owns */ \
    F(R, 9, bytes, changes)          /* for the target of a move; may be empty */
RECORD(log_page, LOG_PAGE_FIELDS);

#define LINK_CHANGES_FIELDS(F, R) \
    F(R, 1, position, through) F(R, 2, link_change_list, links) F(R, 3, flag, missed) \
    F(R, 4, flag, more) F(R, 5, bytes, slots)
RECORD_VIEW(link_changes, log_page, LINK_CHANGES_FIELDS);

/* These two have no `next_key`: the copy goes on after the key of the last page's last record. */
#define SNAPSHOT_REQUEST_FIELDS(F, R) F(R, 1, bytes, from_key)
RECORD_VIEW(snapshot_request, log_query, SNAPSHOT_REQUEST_FIELDS);
#define ACCOUNT_RECORDS_FIELDS(F, R) \
    F(R, 1, position, through) F(R, 2, raw_record_list, records) F(R, 3, flag, missed) \
    F(R, 4, flag, more)
RECORD_VIEW(account_records, log_page, ACCOUNT_RECORDS_FIELDS);

#define SLOT_BATCH_REQUEST_FIELDS(F, R) \
    F(R, 1, u64, move_id) F(R, 2, u64, kind) F(R, 3, bytes, from_key) F(R, 4, position, after)
RECORD_VIEW(slot_batch_request, log_query, SLOT_BATCH_REQUEST_FIELDS);
#define SLOT_BATCH_FIELDS(F, R) \
    F(R, 1, bytes, changes) F(R, 2, flag, more) F(R, 3, bytes, next_key) F(R, 4, position, through)
RECORD_VIEW(slot_batch, log_page, SLOT_BATCH_FIELDS);
/* clang-format on */

#endif
