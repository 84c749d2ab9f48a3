/* Bodies of the messages between the replicas of a group, and about them. */
#ifndef PROTO_WIRE_REPLICA_MESSAGES_H
#define PROTO_WIRE_REPLICA_MESSAGES_H

#include "proto/model/cluster/roster.h"
#include "proto/wire/envelope.h"

/* The numbers are sent. */
typedef enum { ORDER_PROMOTE = 1, ORDER_REMOVE = 2 } order_kind_t;
typedef enum {
    RELOAD_NONE = 0,
    RELOAD_BEHIND = 1,
    RELOAD_DIVERGED = 2,
    RELOAD_DAMAGED = 3, /* a follower's own finding, which no primary sends */
} reload_cause_t;
typedef enum {
    DISK_HEALTHY = 0,
    DISK_LOW = 1,     /* it has less room than --min-free-mb, but some */
    DISK_FAILING = 2, /* it has no room at all, or its writes fail */
    DISK_DAMAGED = 3,
} disk_state_t;

/* clang-format off */
/* Whole groups of changes, as the log has them. */
#define LOG_BATCH_FIELDS(F, R) \
    F(R, 1, position, after) \
    F(R, 2, position, last) \
    F(R, 3, bytes_list, changes)
RECORD(log_batch, LOG_BATCH_FIELDS);

/* From a primary to a follower. Any may be lost, late or repeated. */
#define SHIPMENT_FIELDS(F, R) \
    F(R, 1, roster, roster)      /* its epoch is the shipment's */ \
    F(R, 2, u64, from) \
    F(R, 3, u64, to) \
    F(R, 4, u64, sequence) \
    F(R, 5, i64, lease_from_ms)  /* the sender's own clock, unless it asks for no lease */ \
    F(R, 6, i64, lease_ms)       /* how long the follower is to wait before it serves in its place */ \
    F(R, 7, position, committed) \
    F(R, 8, log_batch, history)      /* committed changes that the follower lacks */ \
    F(R, 9, log_batch, proposal)     /* the next ones, to keep on disk but not to apply */ \
    F(R, 10, u64, reload)        /* the log cannot help a follower at `history.after` */
RECORD(shipment, SHIPMENT_FIELDS);

#define SHIPMENT_ACK_FIELDS(F, R) \
    F(R, 1, roster, roster)      /* only if it is newer */ \
    F(R, 2, u64, from) \
    F(R, 3, u64, epoch)          /* the shipment's if it was accepted, else 0 */ \
    F(R, 4, u64, sequence) \
    F(R, 5, i64, lease_from_ms) \
    F(R, 6, position, committed) \
    F(R, 7, position, staged)    /* the end of the proposal on its disk; zero for none */ \
    F(R, 8, flag, is_unfit)      /* it is loading a checkpoint, or cannot write */ \
    F(R, 9, flag, is_leaving) \
    F(R, 10, u64, disk)          /* a disk_state_t */ \
    F(R, 11, u64, known_epoch)   /* its roster's, even if it could not store that and so accepts nothing */
RECORD(shipment_ack, SHIPMENT_ACK_FIELDS);

#define GROUP_ORDER_FIELDS(F, R) \
    F(R, 1, u64, kind) \
    F(R, 2, u64, replica)
RECORD(group_order, GROUP_ORDER_FIELDS);

#define REPLICA_STATUS_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, flag, is_up) \
    F(R, 3, u64, lag) /* committed changes that are not on its disk */ \
    F(R, 4, u64, disk)
RECORD(replica_status, REPLICA_STATUS_FIELDS);
LIST(replica_status);

/* Empty from a member that has no replicas. */
#define GROUP_STATUS_FIELDS(F, R) \
    F(R, 1, roster, roster) \
    F(R, 2, replica_status_list, replicas) \
    F(R, 3, flag, takes_writes)
RECORD(group_status, GROUP_STATUS_FIELDS);

/* Any member or replica answers for its own disk. */
#define DISK_STATUS_FIELDS(F, R) \
    F(R, 1, text, problem) /* the cause and the remedy; empty when there is none */
RECORD(disk_status, DISK_STATUS_FIELDS);
/* clang-format on */

log_batch_t log_batch_copy(arena_t *arena, const log_batch_t *self);

#endif
