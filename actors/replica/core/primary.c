/* Being the primary: taking over the log, committing, and the lease. */
#include "actors/replica/core/state.h"

const follower_t *follower_by_id(const replicator_t *self, uint64_t id) {
    EACH_FOLLOWER(follower, self)
    if (follower->id == id)
        return follower;
    return NULL;
}

bool follower_holds(const follower_t *follower, position_t position) {
    return follower->last.sequence && (position_equal(follower->last.committed, position) ||
                                       position_equal(follower->last.staged, position));
}

bool follower_is_complete(const replicator_t *self, const follower_t *follower) {
    return (self->proposal.changes.count && follower_holds(follower, self->proposal.last)) ||
           (self->phase != PHASE_COMMITTING_STAGED && follower_holds(follower, committed_of(self)));
}

bool follower_is_silent(const replicator_t *self, const follower_t *follower, int64_t now_ms) {
    return now_ms - follower->answered_at_ms > self->options.failover_ms / 2;
}

bool follower_must_confirm(const replicator_t *self, const follower_t *follower) {
    return roster_is_in_sync(&self->roster, follower->id) ||
           follower->proposed_in == self->roster.version;
}

size_t needed_in_sync(const replicator_t *self) {
    return self->roster.was_redundant ? self->options.min_in_sync : 1;
}

void match_followers(replicator_t *self, int64_t now_ms) {
    follower_t matched[REPLICAS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < self->roster.replicas.count; i++) {
        uint64_t id = self->roster.replicas.items[i].id;
        const follower_t *known = follower_by_id(self, id);
        if (id != self->state.id)
            matched[count++] =
                known ? *known
                      : (follower_t){id, .answered_at_ms = now_ms, .sent_at_ms = LONG_AGO_MS,
                                     .lease_from_ms = LONG_AGO_MS};
    }
    memcpy(self->followers, matched, count * sizeof *matched);
    self->follower_count = count;
}

static void set_proposal(replicator_t *self, const log_batch_t *batch) {
    arena_reset(&self->proposal_arena);
    self->proposal = log_batch_copy(&self->proposal_arena, batch);
}

static void propose_epoch_start(replicator_t *self) {
    arena_t arena = {0};
    log_batch_t epoch_start =
        self->ports.epoch_start(self->ports.context, &arena, self->roster.epoch);
    set_proposal(self, &epoch_start);
    self->phase = PHASE_STARTING_EPOCH;
    arena_free(&arena);
}

void start_leading(replicator_t *self, uint64_t last_primary, int64_t now_ms) {
    self->follower_count = 0;
    match_followers(self, now_ms);
    for (size_t i = 0; i < self->follower_count; i++)
        if (self->followers[i].id == last_primary && !self->roster.handed_over_by)
            self->followers[i].answered_at_ms = LONG_AGO_MS;
    /* A replica becomes the only one in sync only after the others' leases have ended, so it need
     * not wait. */
    self->may_serve_at_ms =
        roster_count_in_sync(&self->roster) > 1 ? self->lease_given_until_ms : now_ms;
    self->order = (group_order_t){0};
    log_batch_t staged = staged_of(self);
    set_proposal(self, &staged);
    self->phase = PHASE_COMMITTING_STAGED;
    if (!staged.changes.count)
        propose_epoch_start(self);
}

void stop_leading(replicator_t *self, int64_t now_ms) {
    self->phase = PHASE_FOLLOWING;
    self->follower_count = 0;
    self->primary_heard_at_ms = now_ms;
    set_proposal(self, &(log_batch_t){0});
}

static bool is_staged_by_all(const replicator_t *self) {
    EACH_FOLLOWER(follower, self)
    if ((follower->is_joining || follower_must_confirm(self, follower)) &&
        !follower_holds(follower, self->proposal.last))
        return false;
    return self->proposal.changes.count > 0;
}

/* After a failed write, the batch's log positions may or may not be in use, so the epoch must end.
 */
void commit_staged_by_all(replicator_t *self, int64_t now_ms) {
    while (!self->caller_commits && is_staged_by_all(self)) {
        if (!store_batches(self, &self->proposal, false, &(log_batch_t){0}, now_ms)) {
            resign(self, now_ms);
        } else if (self->phase == PHASE_COMMITTING_STAGED) {
            propose_epoch_start(self);
        } else {
            set_proposal(self, &(log_batch_t){0});
            self->phase = PHASE_LEADING;
            self->is_verified = true;
        }
    }
}

int64_t replicator_lease_ends_ms(const replicator_t *self, int64_t now_ms) {
    /* The lease is shorter than the followers grant, because their clocks may run faster. */
    int64_t lease_ms = self->options.failover_ms * 9 / 10, ends_ms = INT64_MAX;
    if (self->phase != PHASE_LEADING || now_ms < self->may_serve_at_ms)
        return LONG_AGO_MS;
    EACH_FOLLOWER(follower, self)
    if (follower_must_confirm(self, follower) && follower->lease_from_ms + lease_ms < ends_ms)
        ends_ms = follower->lease_from_ms + lease_ms;
    return ends_ms;
}

static bool has_enough(const replicator_t *self) {
    return roster_count_in_sync(&self->roster) >= needed_in_sync(self);
}

writes_t replicator_writes(const replicator_t *self, int64_t now_ms) {
    if (self->phase != PHASE_LEADING)
        return WRITES_ELSEWHERE;
    if (must_hand_over(self, now_ms))
        return WRITES_PAUSED;
    if (!has_enough(self))
        return WRITES_TOO_FEW;
    bool is_handing_over = self->order.kind == ORDER_PROMOTE && now_ms < self->order_ends_at_ms;
    return self->proposal.changes.count || is_handing_over ||
                   now_ms >= replicator_lease_ends_ms(self, now_ms)
               ? WRITES_PAUSED
               : WRITES_TAKEN;
}

bool replicator_needs_low_followers(const replicator_t *self) {
    size_t low = 0;
    EACH_FOLLOWER(follower, self)
    low += follower->last.disk == DISK_LOW && roster_is_in_sync(&self->roster, follower->id);
    return low && roster_count_in_sync(&self->roster) - low < needed_in_sync(self);
}

void replicator_propose(replicator_t *self, const log_batch_t *batch) {
    INVARIANT(self->phase == PHASE_LEADING && !self->proposal.changes.count &&
              batch->last.epoch == self->roster.epoch);
    set_proposal(self, batch);
    self->caller_commits = true;
}

bool replicator_is_staged_by_all(const replicator_t *self) {
    return self->phase == PHASE_LEADING && is_staged_by_all(self);
}

bool replicator_finish_write(replicator_t *self, bool is_committed, int64_t now_ms) {
    self->caller_commits = false;
    set_proposal(self, &(log_batch_t){0});
    if (!is_committed) {
        self->unfit_until_ms = now_ms + 2 * self->options.failover_ms;
        resign(self, now_ms);
    }
    return is_committed && has_enough(self);
}

void replicator_abandon(replicator_t *self) {
    self->caller_commits = false;
}

uint64_t replicator_needed_index(const replicator_t *self, int64_t now_ms) {
    uint64_t needed = 0;
    EACH_FOLLOWER(follower, self) {
        uint64_t index =
            follower->reload_index ? follower->reload_index : follower->last.committed.index;
        if (index && !follower_is_silent(self, follower, now_ms) && (!needed || index < needed))
            needed = index;
    }
    return needed;
}

group_status_t replicator_status(const replicator_t *self, arena_t *arena, int64_t now_ms) {
    group_status_t status = {self->roster,
                             .takes_writes = replicator_writes(self, now_ms) == WRITES_TAKEN &&
                                             self->disk != DISK_LOW && self->disk != DISK_FAILING &&
                                             !replicator_needs_low_followers(self)};
    position_t end = committed_of(self);
    LIST_ADD(arena, status.replicas) =
        (replica_status_t){self->state.id, .is_up = true, .disk = self->disk};
    EACH_FOLLOWER(follower, self) {
        uint64_t index = follower->last.committed.index;
        LIST_ADD(arena, status.replicas) = (replica_status_t){
            follower->id, follower->last.sequence && !follower_is_silent(self, follower, now_ms),
            follower_is_complete(self, follower) ? 0 : end.index - (index < end.index ? index : 0),
            follower->last.disk};
    }
    return status;
}
