/* What the files of the replicator share. */
#ifndef ACTORS_REPLICA_CORE_STATE_H
#define ACTORS_REPLICA_CORE_STATE_H

#include "actors/replica/core/replicator.h"

#define LONG_AGO_MS (INT64_MIN / 4)

typedef enum {
    PHASE_FOLLOWING,
    PHASE_COMMITTING_STAGED, /* committing what it had staged */
    PHASE_STARTING_EPOCH,    /* committing its epoch's first change, which replaces what others have
                                staged */
    PHASE_LEADING,
} phase_t;

/* What a primary knows of another replica. */
typedef struct {
    uint64_t id;
    shipment_ack_t last; /* without its roster; its sequence is 0 before the first */
    int64_t answered_at_ms, sent_at_ms, lease_from_ms;
    uint64_t awaited_sequence; /* of a batch that is on its way; 0 for none */
    position_t told_committed;
    uint64_t
        proposed_in; /* the roster version that we asked to replace with one that has it in sync */
    bool is_joining; /* so near the end of the log that commits wait for it */
    uint64_t reload_index;
} follower_t;

struct replicator {
    replicator_ports_t ports;
    replicator_options_t options;
    replica_state_t state;
    roster_t roster; /* the newest that it has seen; zeroed before the first */
    arena_t roster_arena;
    phase_t phase;
    bool has_counted_start;
    bool is_verified; /* a primary has found it in sync since it started, so its disk is no old copy
                       */
    bool is_reloading, is_leaving;
    disk_state_t disk;
    bool has_id_for_reload; /* it has taken a new id since it found the damage */
    /* The replica to hand over to, after a failed write ended its time as primary in that epoch. */
    struct {
        uint64_t epoch, successor;
        bool had_served;
    } resignation;
    int64_t ticked_at_ms, etcd_heard_at_ms, unfit_until_ms, synced_at_ms;
    int64_t primary_heard_at_ms, lease_given_until_ms;
    uint64_t asked_version;
    int64_t asked_at_ms;

    /* The rest is used only by a primary. */
    follower_t followers[REPLICAS_MAX];
    size_t follower_count;
    uint64_t sequence;
    uint64_t healthy_sequence; /* of the last shipment that it sent while its disk was healthy */
    log_batch_t proposal;
    arena_t proposal_arena;
    bool caller_commits; /* between replicator_propose and replicator_finish_write */
    int64_t may_serve_at_ms;
    group_order_t order;
    int64_t order_ends_at_ms;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares that name */
#define EACH_FOLLOWER(follower, self)                                                              \
    for (const follower_t *follower = (self)->followers;                                           \
         follower < (self)->followers + (self)->follower_count; follower++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline position_t committed_of(const replicator_t *self) {
    return self->ports.committed(self->ports.context);
}

static inline log_batch_t staged_of(const replicator_t *self) {
    return self->ports.staged(self->ports.context);
}

/* replicator.c */
void learn_roster(replicator_t *self, const roster_t *roster, int64_t now_ms);
/* Stores the batches. After a failure, the replica counts as unfit for a while. */
bool store_batches(replicator_t *self, const log_batch_t *committed, bool was_staged,
                   const log_batch_t *staged, int64_t now_ms);

/* primary.c */
void start_leading(replicator_t *self, uint64_t last_primary, int64_t now_ms);
void stop_leading(replicator_t *self, int64_t now_ms);
void match_followers(replicator_t *self, int64_t now_ms);
void commit_staged_by_all(replicator_t *self, int64_t now_ms);
/* NULL when there is none. */
const follower_t *follower_by_id(const replicator_t *self, uint64_t id);
bool follower_holds(const follower_t *follower, position_t position);
/* Whether it has all that may have been acknowledged. */
bool follower_is_complete(const replicator_t *self, const follower_t *follower);
bool follower_is_silent(const replicator_t *self, const follower_t *follower, int64_t now_ms);
/* Whether commits must wait for it: it is in sync, or etcd has been asked to mark it so. */
bool follower_must_confirm(const replicator_t *self, const follower_t *follower);
size_t needed_in_sync(const replicator_t *self);

/* log_shipping.c */
void ship_to_all(replicator_t *self, int64_t now_ms, bool is_busy);
/* Sends the roster to the other replicas, so that they need not wait to read it from etcd. */
void announce_roster(replicator_t *self);

/* Whether it has something from an earlier epoch that this replica lacks. */
bool follower_is_ahead(const replicator_t *self, const follower_t *follower);

/* roster_update.c */
void update_roster(replicator_t *self, int64_t now_ms);
/* Stops leading after a failed write, and names a successor so that nobody waits for a timeout. */
void resign(replicator_t *self, int64_t now_ms);
/* Whether its disk requires a handover, according to the last acknowledgements. */
bool must_hand_over(const replicator_t *self, int64_t now_ms);

#endif
