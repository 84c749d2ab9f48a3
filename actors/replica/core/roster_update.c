/* The changes that a replica asks etcd to make to the roster. */
#include "actors/replica/core/state.h"

typedef struct {
    replicator_t *self;
    arena_t arena;
    roster_t wanted;
    bool is_needed;
    int64_t now_ms;
} roster_update_t;

static void list_self(roster_update_t *update) {
    const replicator_t *self = update->self;
    replica_t *listed = roster_replica(&update->wanted, self->state.id);
    replica_t own = {self->state.id, self->options.endpoint, self->options.zone, self->state.starts,
                     listed && listed->is_in_sync};
    if (listed) {
        update->is_needed |= listed->starts != own.starts ||
                             !slice_equal(listed->endpoint, own.endpoint) ||
                             !slice_equal(listed->zone, own.zone);
        *listed = own;
    } else if (update->wanted.replicas.count < REPLICAS_MAX &&
               !roster_has_removed(&update->wanted, own.id) && !self->is_leaving) {
        LIST_ADD(&update->arena, update->wanted.replicas) = own;
        update->is_needed = true;
    }
}

static void make_primary(roster_update_t *update, uint64_t id, uint64_t handed_over_by) {
    update->wanted.epoch++;
    update->wanted.primary = id;
    update->wanted.handed_over_by = handed_over_by;
    update->is_needed = true;
}

/* The wait is long enough for a live primary to mark a silent follower out of sync before that
 * follower would take over. Replicas that have just started wait longer, and each waits a different
 * time so that they do not compete. One that is low on room goes last, because it can only answer
 * reads. */
static void consider_taking_over(roster_update_t *update) {
    const replicator_t *self = update->self;
    const replica_t *listed = roster_replica(&self->roster, self->state.id);
    if (!listed || !listed->is_in_sync || self->is_leaving || self->is_reloading ||
        update->now_ms < self->unfit_until_ms || self->disk > DISK_LOW)
        return;
    int64_t failover_ms = self->options.failover_ms,
            wait_ms = self->is_verified ? failover_ms : 2 * failover_ms;
    wait_ms += self->disk == DISK_LOW ? failover_ms : 0;
    for (const replica_t *other = self->roster.replicas.items; other < listed; other++)
        wait_ms += other->is_in_sync && other->id != self->roster.primary ? failover_ms / 8 : 0;
    if (roster_count_in_sync(&self->roster) == 1 ||
        update->now_ms - self->primary_heard_at_ms >= wait_ms)
        make_primary(update, listed->id, 0);
}

static bool is_responsive(const replicator_t *self, const follower_t *follower, int64_t now_ms) {
    return follower->last.sequence && !follower->last.is_unfit && !follower->last.is_leaving &&
           !follower_is_silent(self, follower, now_ms);
}

static bool can_take_over(const replicator_t *self, const follower_t *follower, int64_t now_ms) {
    return follower && roster_is_in_sync(&self->roster, follower->id) &&
           is_responsive(self, follower, now_ms) && follower_is_complete(self, follower);
}

typedef struct {
    uint64_t first;
    size_t count;
} successors_t;

/* Finds the followers that can take over, whose disk is no worse than `worst` according to an
 * acknowledgement of a shipment after `sequence`. */
static successors_t find_successors(const replicator_t *self, disk_state_t worst, uint64_t sequence,
                                    int64_t now_ms) {
    successors_t found = {0};
    EACH_FOLLOWER(follower, self) {
        if (can_take_over(self, follower, now_ms) && follower->last.disk <= worst &&
            follower->last.sequence > sequence && !found.count++)
            found.first = follower->id;
    }
    return found;
}

/* Handing over from a full disk is of use only if the others can then take writes without it. */
static uint64_t successor_for_disk(const replicator_t *self, uint64_t sequence, int64_t now_ms) {
    if (self->disk == DISK_HEALTHY)
        return 0;
    successors_t found = find_successors(self, DISK_HEALTHY, sequence, now_ms);
    return self->disk == DISK_DAMAGED || found.count >= needed_in_sync(self) ? found.first : 0;
}

bool must_hand_over(const replicator_t *self, int64_t now_ms) {
    return now_ms - self->etcd_heard_at_ms < self->options.failover_ms &&
           successor_for_disk(self, 0, now_ms);
}

/* Finds a follower that is ahead, which shows that this replica's disk may be an old copy. It
 * prefers a healthy one, and returns NULL for none. A damaged follower cannot take over, so it is
 * ignored if a second replica agrees with this one. */
static const follower_t *find_follower_ahead(const replicator_t *self) {
    const follower_t *found = NULL;
    bool is_confirmed = false;
    EACH_FOLLOWER(follower, self) {
        if (self->is_verified || !follower->last.sequence ||
            !roster_is_in_sync(&self->roster, follower->id))
            continue;
        if (!follower_is_ahead(self, follower))
            is_confirmed = true;
        else if (!found || follower->last.disk < found->last.disk)
            found = follower;
    }
    return found && found->last.disk == DISK_DAMAGED && is_confirmed ? NULL : found;
}

/* 0 unless this replica should give its place up. */
static uint64_t choose_successor(const replicator_t *self, int64_t now_ms) {
    if (self->phase != PHASE_LEADING)
        return 0;
    if (self->order.kind == ORDER_PROMOTE && now_ms < self->order_ends_at_ms)
        return can_take_over(self, follower_by_id(self, self->order.replica), now_ms)
                   ? self->order.replica
                   : 0;
    if (!self->is_leaving)
        return successor_for_disk(self, self->healthy_sequence, now_ms);
    uint64_t healthy = find_successors(self, DISK_HEALTHY, 0, now_ms).first;
    return healthy ? healthy : find_successors(self, DISK_LOW, 0, now_ms).first;
}

void resign(replicator_t *self, int64_t now_ms) {
    self->resignation.epoch = self->roster.epoch;
    self->resignation.successor = find_successors(self, DISK_HEALTHY, 0, now_ms).first;
    self->resignation.had_served = self->phase == PHASE_LEADING && now_ms >= self->may_serve_at_ms;
    stop_leading(self, now_ms);
}

static void update_as_follower(roster_update_t *update) {
    const replicator_t *self = update->self;
    if (self->resignation.epoch == self->roster.epoch &&
        roster_is_in_sync(&self->roster, self->resignation.successor))
        make_primary(update, self->resignation.successor,
                     self->resignation.had_served ? self->state.id : 0);
    else
        consider_taking_over(update);
}

static void set_in_sync(roster_update_t *update, uint64_t id, bool is_in_sync) {
    roster_replica(&update->wanted, id)->is_in_sync = is_in_sync;
    update->is_needed = true;
}

/* Returns how many replicas will be in sync and responsive. Once the primary asks to add one, it
 * must wait for that one until etcd answers, so it does not ask while etcd is unreachable. */
static size_t mark_in_sync(roster_update_t *update) {
    replicator_t *self = update->self;
    bool has_etcd = update->now_ms - self->etcd_heard_at_ms < self->options.failover_ms;
    size_t complete = 1;
    for (follower_t *follower = self->followers; follower < self->followers + self->follower_count;
         follower++) {
        bool is_complete =
            is_responsive(self, follower, update->now_ms) && follower_is_complete(self, follower);
        bool has_given_lease =
            self->phase != PHASE_LEADING ||
            update->now_ms - follower->lease_from_ms < self->options.failover_ms / 2;
        bool is_listed = roster_is_in_sync(&self->roster, follower->id);
        bool is_added =
            !is_listed && is_complete && follower->is_joining && has_etcd && has_given_lease;
        if (is_added) {
            set_in_sync(update, follower->id, true);
            follower->proposed_in = self->roster.version;
        }
        /* Any new version of the roster makes an earlier, unanswered request fail. */
        update->is_needed |= follower->proposed_in == self->roster.version;
        complete += is_added || (is_listed && is_complete);
    }
    return complete;
}

/* A primary whose own disk may be an old copy does not continue alone, unless a damaged follower's
 * position shows that it lacks nothing. A follower that is leaving stays in sync if the group needs
 * it, so that it can still be promoted. */
static void mark_out_of_sync(roster_update_t *update, bool are_enough) {
    const replicator_t *self = update->self;
    EACH_FOLLOWER(follower, self) {
        bool is_absent =
            follower_is_silent(self, follower, update->now_ms) || follower->last.is_unfit;
        bool has_lost_data = follower->last.sequence &&
                             !follower_holds(follower, committed_of(self)) &&
                             !follower_is_complete(self, follower);
        bool is_damaged = follower->last.sequence && follower->last.disk == DISK_DAMAGED;
        if (roster_is_in_sync(&self->roster, follower->id) &&
            (has_lost_data || is_damaged || (is_absent && self->is_verified) ||
             ((is_absent || follower->last.is_leaving) && are_enough)))
            set_in_sync(update, follower->id, false);
    }
}

/* A silent replica whose address a later replica has taken has lost its disk. */
static bool is_superseded(const roster_update_t *update, const replica_t *replica) {
    const replica_list_t *all = &update->wanted.replicas;
    const follower_t *follower = follower_by_id(update->self, replica->id);
    for (const replica_t *later = replica + 1; later < all->items + all->count; later++)
        if (slice_equal(later->endpoint, replica->endpoint))
            return !replica->is_in_sync && follower &&
                   follower_is_silent(update->self, follower, update->now_ms);
    return false;
}

static void remove_replicas(roster_update_t *update) {
    const replicator_t *self = update->self;
    bool is_ordered = self->order.kind == ORDER_REMOVE && update->now_ms < self->order_ends_at_ms;
    replica_list_t kept = {0};
    u64_list_t *removed = &update->wanted.removed;
    for (size_t i = 0; i < update->wanted.replicas.count; i++) {
        const replica_t *replica = &update->wanted.replicas.items[i];
        bool is_removed = is_ordered && replica->id == self->order.replica;
        if (is_removed && removed->count == REMOVED_KEPT)
            memmove(removed->items, removed->items + 1, --removed->count * sizeof *removed->items);
        if (is_removed)
            LIST_ADD(&update->arena, *removed) = replica->id;
        else if (!is_superseded(update, replica))
            LIST_ADD(&update->arena, kept) = *replica;
    }
    update->is_needed |= kept.count != update->wanted.replicas.count;
    update->wanted.replicas = kept;
}

static void update_as_primary(roster_update_t *update) {
    const replicator_t *self = update->self;
    /* Until then, an earlier primary may be relying on those who are in sync. */
    bool may_serve = update->now_ms >= self->may_serve_at_ms;
    const follower_t *ahead = find_follower_ahead(self);
    /* Neither replica can be primary, so the group waits for a third or for a repair. */
    if (ahead && ahead->last.disk == DISK_DAMAGED)
        return;
    uint64_t successor = ahead ? ahead->id : choose_successor(self, update->now_ms);
    if (successor) {
        make_primary(update, successor,
                     may_serve && self->phase == PHASE_LEADING ? self->state.id : 0);
    } else if (may_serve) {
        mark_out_of_sync(update, mark_in_sync(update) >= needed_in_sync(self));
        remove_replicas(update);
        update->wanted.was_redundant |= roster_count_in_sync(&update->wanted) > 1;
    }
}

void update_roster(replicator_t *self, int64_t now_ms) {
    bool has_just_asked = self->asked_version == self->roster.version &&
                          now_ms - self->asked_at_ms < self->options.failover_ms / 8;
    if (has_just_asked || self->roster.epoch != self->state.epoch)
        return;
    roster_update_t update = {self, .now_ms = now_ms};
    update.wanted = roster_copy(&update.arena, &self->roster);
    update.wanted.version++;
    list_self(&update);
    if (self->phase == PHASE_FOLLOWING)
        update_as_follower(&update);
    else
        update_as_primary(&update);
    if (update.is_needed) {
        self->asked_version = self->roster.version;
        self->asked_at_ms = now_ms;
        self->ports.propose(self->ports.context, &self->roster, &update.wanted);
    }
    arena_free(&update.arena);
}

status_t replicator_order(replicator_t *self, const group_order_t *order, int64_t now_ms,
                          problem_t *problem) {
    const follower_t *follower = follower_by_id(self, order->replica);
    bool is_own = order->replica == self->state.id;
    if (!follower && !is_own)
        return problem_set(problem, ST_NOT_FOUND, "the group has no such replica");
    if (order->kind != ORDER_PROMOTE && order->kind != ORDER_REMOVE)
        return problem_set(problem, ST_BAD_MESSAGE, "that kind of order is not known");
    if (is_own)
        return order->kind == ORDER_PROMOTE
                   ? ST_OK
                   : problem_set(problem, ST_REFUSED, "that is the primary; promote another first");
    if (order->kind == ORDER_PROMOTE && follower->last.disk != DISK_HEALTHY)
        return problem_set(problem, ST_REFUSED,
                           "that replica's disk is full, failing or damaged; see the cluster's "
                           "status");
    if (order->kind == ORDER_PROMOTE && !can_take_over(self, follower, now_ms))
        return problem_set(problem, ST_REFUSED,
                           "that replica is not in sync; wait until it has caught up");
    if (order->kind == ORDER_REMOVE && roster_is_in_sync(&self->roster, order->replica) &&
        roster_count_in_sync(&self->roster) <= needed_in_sync(self))
        return problem_set(problem, ST_REFUSED,
                           "without that replica the group would take no writes; add another "
                           "first, or lower --min-in-sync");
    if (now_ms - self->etcd_heard_at_ms >= self->options.failover_ms)
        return problem_set(problem, ST_UNAVAILABLE, "the primary cannot reach etcd");
    self->order = *order;
    self->order_ends_at_ms = now_ms + self->options.failover_ms;
    return ST_OK;
}
