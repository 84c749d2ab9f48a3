/* The changes that a replica asks etcd to make to the roster. */
#include "actors/replica/core/state.h"

typedef struct {
    replicator_t *self;
    arena_t arena;
    roster_t wanted;
    bool is_needed;
    int64_t now_ms;
} amendment_t;

static void list_self(amendment_t *draft) {
    const replicator_t *self = draft->self;
    replica_t *listed = roster_replica(&draft->wanted, self->standing.id);
    replica_t own = {self->standing.id, self->options.endpoint, self->options.zone,
                     self->standing.starts, listed && listed->is_in_sync};
    if (listed) {
        draft->is_needed |= listed->starts != own.starts ||
                            !slice_equal(listed->endpoint, own.endpoint) ||
                            !slice_equal(listed->zone, own.zone);
        *listed = own;
    } else if (draft->wanted.replicas.count < REPLICAS_MAX &&
               !roster_has_removed(&draft->wanted, own.id) && !self->is_leaving) {
        LIST_ADD(&draft->arena, draft->wanted.replicas) = own;
        draft->is_needed = true;
    }
}

static void make_primary(amendment_t *draft, uint64_t id, uint64_t handed_over_by) {
    draft->wanted.epoch++;
    draft->wanted.primary = id;
    draft->wanted.handed_over_by = handed_over_by;
    draft->is_needed = true;
}

/* A primary that is alive takes a silent follower out before that one would take over. Replicas
 * that have run all along go before those that have just started, and each has its own moment.
 * One that is low on room goes last, as it can only answer reads. */
static void consider_taking_over(amendment_t *draft) {
    const replicator_t *self = draft->self;
    const replica_t *listed = roster_replica(&self->roster, self->standing.id);
    if (!listed || !listed->is_in_sync || self->is_leaving || self->is_reloading ||
        draft->now_ms < self->unfit_until_ms || self->disk > DISK_LOW)
        return;
    int64_t failover_ms = self->options.failover_ms,
            wait_ms = self->is_verified ? failover_ms : 2 * failover_ms;
    wait_ms += self->disk == DISK_LOW ? failover_ms : 0;
    for (const replica_t *other = self->roster.replicas.items; other < listed; other++)
        wait_ms += other->is_in_sync && other->id != self->roster.primary ? failover_ms / 8 : 0;
    if (roster_count_in_sync(&self->roster) == 1 ||
        draft->now_ms - self->primary_heard_at_ms >= wait_ms)
        make_primary(draft, listed->id, 0);
}

static bool is_able(const replicator_t *self, const follower_t *follower, int64_t now_ms) {
    return follower->last.sequence && !follower->last.is_unfit && !follower->last.is_leaving &&
           !follower_is_silent(self, follower, now_ms);
}

static bool may_succeed(const replicator_t *self, const follower_t *follower, int64_t now_ms) {
    return follower && roster_is_in_sync(&self->roster, follower->id) &&
           is_able(self, follower, now_ms) && follower_is_complete(self, follower);
}

typedef struct {
    uint64_t first;
    size_t count;
} successors_t;

/* Those with a disk no worse than `worst`, by their receipts for shipments after `sequence`. */
static successors_t find_successors(const replicator_t *self, disk_state_t worst, uint64_t sequence,
                                    int64_t now_ms) {
    successors_t found = {0};
    EACH_FOLLOWER(follower, self) {
        if (may_succeed(self, follower, now_ms) && follower->last.disk <= worst &&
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

bool must_give_way(const replicator_t *self, int64_t now_ms) {
    return now_ms - self->etcd_heard_at_ms < self->options.failover_ms &&
           successor_for_disk(self, 0, now_ms);
}

/* One that shows that this replica's disk may be an old copy, and is healthy if any is; or NULL. A
 * damaged one cannot take over, so it does not count against a second replica that agrees. */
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
        return may_succeed(self, follower_by_id(self, self->order.replica), now_ms)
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

static void amend_as_follower(amendment_t *draft) {
    const replicator_t *self = draft->self;
    if (self->resignation.epoch == self->roster.epoch &&
        roster_is_in_sync(&self->roster, self->resignation.successor))
        make_primary(draft, self->resignation.successor,
                     self->resignation.had_served ? self->standing.id : 0);
    else
        consider_taking_over(draft);
}

static void set_in_sync(amendment_t *draft, uint64_t id, bool is_in_sync) {
    roster_replica(&draft->wanted, id)->is_in_sync = is_in_sync;
    draft->is_needed = true;
}

/* Returns how many will be in sync and able. Asking to add one binds the primary until etcd
 * answers, so it does not ask while etcd is away. */
static size_t add_the_complete(amendment_t *draft) {
    replicator_t *self = draft->self;
    bool has_etcd = draft->now_ms - self->etcd_heard_at_ms < self->options.failover_ms;
    size_t sound = 1;
    for (follower_t *follower = self->followers; follower < self->followers + self->follower_count;
         follower++) {
        bool is_sound =
            is_able(self, follower, draft->now_ms) && follower_is_complete(self, follower);
        bool has_given_lease =
            self->phase != PHASE_LEADING ||
            draft->now_ms - follower->lease_from_ms < self->options.failover_ms / 2;
        bool is_listed = roster_is_in_sync(&self->roster, follower->id);
        bool is_added =
            !is_listed && is_sound && follower->is_joining && has_etcd && has_given_lease;
        if (is_added) {
            set_in_sync(draft, follower->id, true);
            follower->proposed_in = self->roster.version;
        }
        /* Any change at all rules out one that was asked for earlier. */
        draft->is_needed |= follower->proposed_in == self->roster.version;
        sound += is_added || (is_listed && is_sound);
    }
    return sound;
}

/* A primary that cannot be sure of its own disk does not go on alone, unless a damaged follower's
 * position shows that it lacks nothing. One that is leaving stays listed if it cannot be spared, so
 * that it can still be promoted. */
static void take_out_the_absent(amendment_t *draft, bool are_enough) {
    const replicator_t *self = draft->self;
    EACH_FOLLOWER(follower, self) {
        bool is_absent =
            follower_is_silent(self, follower, draft->now_ms) || follower->last.is_unfit;
        bool has_lost_data = follower->last.sequence &&
                             !follower_holds(follower, committed_of(self)) &&
                             !follower_is_complete(self, follower);
        bool is_damaged = follower->last.sequence && follower->last.disk == DISK_DAMAGED;
        if (roster_is_in_sync(&self->roster, follower->id) &&
            (has_lost_data || is_damaged || (is_absent && self->is_verified) ||
             ((is_absent || follower->last.is_leaving) && are_enough)))
            set_in_sync(draft, follower->id, false);
    }
}

/* One that is silent while a later one has its address has lost its disk. */
static bool is_superseded(const amendment_t *draft, const replica_t *replica) {
    const replica_list_t *all = &draft->wanted.replicas;
    const follower_t *follower = follower_by_id(draft->self, replica->id);
    for (const replica_t *later = replica + 1; later < all->items + all->count; later++)
        if (slice_equal(later->endpoint, replica->endpoint))
            return !replica->is_in_sync && follower &&
                   follower_is_silent(draft->self, follower, draft->now_ms);
    return false;
}

static void strike_off(amendment_t *draft) {
    const replicator_t *self = draft->self;
    bool is_ordered = self->order.kind == ORDER_REMOVE && draft->now_ms < self->order_ends_at_ms;
    replica_list_t kept = {0};
    u64_list_t *removed = &draft->wanted.removed;
    for (size_t i = 0; i < draft->wanted.replicas.count; i++) {
        const replica_t *replica = &draft->wanted.replicas.items[i];
        bool is_removed = is_ordered && replica->id == self->order.replica;
        if (is_removed && removed->count == REMOVED_KEPT)
            memmove(removed->items, removed->items + 1, --removed->count * sizeof *removed->items);
        if (is_removed)
            LIST_ADD(&draft->arena, *removed) = replica->id;
        else if (!is_superseded(draft, replica))
            LIST_ADD(&draft->arena, kept) = *replica;
    }
    draft->is_needed |= kept.count != draft->wanted.replicas.count;
    draft->wanted.replicas = kept;
}

static void amend_as_primary(amendment_t *draft) {
    const replicator_t *self = draft->self;
    /* Until then, an earlier primary may be relying on those who are in sync. */
    bool may_serve = draft->now_ms >= self->may_serve_at_ms;
    const follower_t *ahead = find_follower_ahead(self);
    /* Neither may lead, and the group waits for a third replica or for a repair. */
    if (ahead && ahead->last.disk == DISK_DAMAGED)
        return;
    uint64_t successor = ahead ? ahead->id : choose_successor(self, draft->now_ms);
    if (successor) {
        make_primary(draft, successor,
                     may_serve && self->phase == PHASE_LEADING ? self->standing.id : 0);
    } else if (may_serve) {
        take_out_the_absent(draft, add_the_complete(draft) >= needed_in_sync(self));
        strike_off(draft);
        draft->wanted.was_redundant |= roster_count_in_sync(&draft->wanted) > 1;
    }
}

void amend_roster(replicator_t *self, int64_t now_ms) {
    bool has_just_asked = self->asked_version == self->roster.version &&
                          now_ms - self->asked_at_ms < self->options.failover_ms / 8;
    if (has_just_asked || self->roster.epoch != self->standing.epoch)
        return;
    amendment_t draft = {self, .now_ms = now_ms};
    draft.wanted = roster_copy(&draft.arena, &self->roster);
    draft.wanted.version++;
    list_self(&draft);
    if (self->phase == PHASE_FOLLOWING)
        amend_as_follower(&draft);
    else
        amend_as_primary(&draft);
    if (draft.is_needed) {
        self->asked_version = self->roster.version;
        self->asked_at_ms = now_ms;
        self->ports.propose(self->ports.context, &self->roster, &draft.wanted);
    }
    arena_free(&draft.arena);
}

status_t replicator_order(replicator_t *self, const group_order_t *order, int64_t now_ms,
                          problem_t *problem) {
    const follower_t *follower = follower_by_id(self, order->replica);
    bool is_own = order->replica == self->standing.id;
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
    if (order->kind == ORDER_PROMOTE && !may_succeed(self, follower, now_ms))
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
