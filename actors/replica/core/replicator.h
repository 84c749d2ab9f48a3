/* The replication protocol, for one replica. It touches no socket, disk or clock.
 *
 * The primary proposes one batch at a time. Every follower that is in sync stages it on disk; only
 * then does the primary commit it, and the followers apply it when they hear so. Who is primary and
 * who is in sync changes only by compare-and-swap on the roster, and three rules keep that safe:
 *
 *  1. The primary waits for everyone who is in sync, or may be: it starts before it asks to add
 *     one, and stops after it has seen one taken out.
 *  2. Only a replica that is in sync becomes primary. It first commits what it has staged, since
 *     that may have been acknowledged.
 *  3. A replica accepts no epoch below the highest that it has seen, and none leads an epoch twice.
 *
 * Time decides only when to act, except for reads: a primary answers them under a lease from its
 * followers, which a successor waits out.
 */
#ifndef ACTORS_REPLICA_CORE_REPLICATOR_H
#define ACTORS_REPLICA_CORE_REPLICATOR_H

#include "proto/wire/replica_messages.h"
#include "storage/replica/replica_state.h"

/* The replicator's access to the disk, the network and etcd. None of these may call it back. */
typedef struct {
    void *context;
    position_t (*committed)(void *context);
    /* Empty for none; lasts until the next store. */
    log_batch_t (*staged)(void *context);
    /* These three are as in storage/replica/batches.h. */
    status_t (*store)(void *context, const log_batch_t *committed, bool was_staged,
                      const log_batch_t *staged);
    status_t (*history)(void *context, arena_t *arena, position_t after, log_batch_t *batch);
    log_batch_t (*epoch_start)(void *context, arena_t *arena, uint64_t epoch);
    status_t (*save)(void *context, const replica_state_t *state);
    void (*send)(void *context, const replica_t *to, const shipment_t *shipment);
    /* Asks etcd to replace `known`. It may do so much later, or never. */
    void (*propose)(void *context, const roster_t *known, const roster_t *wanted);
    /* Starts to replace the data with a copy of that replica's; replicator_reloaded ends it. */
    void (*reload)(void *context, uint64_t source, reload_cause_t cause);
} replicator_ports_t;

typedef struct {
    slice_t endpoint, zone; /* must outlive the replicator */
    int64_t failover_ms;    /* how long a primary may be silent; half of it for a follower */
    size_t min_in_sync;
    uint64_t spare_id; /* random; taken if the disk turns out to be an old copy, or damaged */
} replicator_options_t;

typedef struct replicator replicator_t;

replicator_t *replicator_new(const replicator_ports_t *ports, const replicator_options_t *options,
                             const replica_state_t *state, int64_t now_ms);
void replicator_destroy(replicator_t **self_p);

/* Events. Times are on a clock that never steps. Call replicator_tick after each of the others, and
 * at least eight times in `failover_ms`. While `is_busy`, followers hear of a commit only with the
 * next batch. */
void replicator_tick(replicator_t *self, int64_t now_ms, bool is_busy);
void replicator_take_etcd_roster(replicator_t *self, const roster_t *roster, int64_t now_ms);
/* The result points into the replicator until the next call. */
shipment_ack_t replicator_receive(replicator_t *self, const shipment_t *shipment, int64_t now_ms);
void replicator_take_ack(replicator_t *self, const shipment_ack_t *ack, int64_t now_ms);
void replicator_reloaded(replicator_t *self, int64_t now_ms);
/* A primary whose disk is not healthy hands over to a follower whose disk is. A damaged replica
 * never takes over, and reloads once it has been taken out of sync. */
void replicator_note_disk(replicator_t *self, disk_state_t disk);

/* The steps of a write on the primary: check replicator_writes, propose the batch, wait until it is
 * staged by all, commit it, and finish. A caller that stops waiting abandons the write, which is
 * then in doubt and may be committed later. */
typedef enum { WRITES_TAKEN, WRITES_ELSEWHERE, WRITES_PAUSED, WRITES_TOO_FEW } writes_t;
writes_t replicator_writes(const replicator_t *self, int64_t now_ms);
/* Whether leaving behind the followers that are low on room would leave too few in sync. */
bool replicator_needs_low_followers(const replicator_t *self);
void replicator_propose(replicator_t *self, const log_batch_t *batch);
bool replicator_is_staged_by_all(const replicator_t *self);
/* True if the write may be acknowledged. */
bool replicator_finish_write(replicator_t *self, bool is_committed, int64_t now_ms);
void replicator_abandon(replicator_t *self);

/* Takes an operator's order on the primary. It is tried for a while, and the roster shows whether
 * it was carried out. */
status_t replicator_order(replicator_t *self, const group_order_t *order, int64_t now_ms,
                          problem_t *problem);
/* Call this before the process stops. The replica hands over and leaves the in-sync set, if the
 * others can do without it. */
void replicator_leave(replicator_t *self);
bool replicator_has_left(const replicator_t *self, int64_t now_ms);

const roster_t *replicator_roster(const replicator_t *self);
uint64_t replicator_id(const replicator_t *self);
bool replicator_is_primary(const replicator_t *self);
/* Until when no other replica can have committed anything that this one lacks. */
int64_t replicator_lease_ends_ms(const replicator_t *self, int64_t now_ms);
/* Until when its data is good enough for a redirect that the primary cannot answer. */
int64_t replicator_stale_reads_until_ms(const replicator_t *self);
/* The oldest index that a follower needs in the log; 0 for none. */
uint64_t replicator_needed_index(const replicator_t *self, int64_t now_ms);
group_status_t replicator_status(const replicator_t *self, arena_t *arena, int64_t now_ms);

#endif
