/* Bodies of the messages that move slots from one shard to another. */
#ifndef PROTO_WIRE_MOVE_MESSAGES_H
#define PROTO_WIRE_MOVE_MESSAGES_H

#include "proto/model/cluster/cluster.h"
#include "proto/model/links/link_name.h"
#include "proto/wire/envelope.h"

typedef enum {
    SLOT_BATCH_RECORDS = 0,
    SLOT_BATCH_CHANGES = 1,
    SLOT_BATCH_RECEIPTS = 2
} slot_batch_kind_t;

/* clang-format off */
#define MOVE_END_FIELDS(F, R) \
    F(R, 1, u64, move_id) \
    F(R, 2, flag, is_done) /* the slots change owner; otherwise the move is rolled back */
RECORD(move_end, MOVE_END_FIELDS);

#define HOLD_FIELDS(F, R) \
    F(R, 1, i64, duration_ms) /* at most a minute; 0 lets go */
RECORD(hold, HOLD_FIELDS);

#define MEMBER_NAME_FIELDS(F, R) \
    F(R, 1, u64, id)
RECORD(member_name, MEMBER_NAME_FIELDS);

#define MOVE_NAME_FIELDS(F, R) \
    F(R, 1, u64, move_id)
RECORD(move_name, MOVE_NAME_FIELDS);

/* A link in a slot that its shard has fenced for that move. */
#define FENCED_LINK_FIELDS(F, R) \
    F(R, 1, u64, move_id) \
    F(R, 2, link_name, name)
RECORD(fenced_link, FENCED_LINK_FIELDS);

#define SLOT_BATCH_DELIVERY_FIELDS(F, R) \
    F(R, 1, u64, move_id) \
    F(R, 2, u64, sequence) /* from 1, so that a late repeat is not applied out of order */ \
    F(R, 3, bytes, changes)
RECORD(slot_batch_delivery, SLOT_BATCH_DELIVERY_FIELDS);

#define SHARD_STATUS_FIELDS(F, R) \
    F(R, 1, bytes, slots)        /* the slot set that it serves */ \
    F(R, 2, u64, links)          /* in those */ \
    F(R, 3, u64, links_in_move)  /* that it holds of the slots that are moving */ \
    F(R, 4, u64, slots_to_clean) /* that have left, and whose records are still to be removed */
RECORD(shard_status, SHARD_STATUS_FIELDS);
/* clang-format on */

#endif
