/* What every replica does: keeping up with the roster, and following a primary. */
#include <stdlib.h>

#include "actors/replica/core/state.h"
#include "proto/base/clock.h"

replicator_t *replicator_new(const replicator_ports_t *ports, const replicator_options_t *options,
                             const replica_state_t *state, int64_t now_ms) {
    replicator_t *self = memory_new(sizeof *self);
    /* It may have given a lease just before it last stopped. */
    *self = (replicator_t){*ports,
                           *options,
                           *state,
                           .ticked_at_ms = now_ms,
                           .etcd_heard_at_ms = LONG_AGO_MS,
                           .synced_at_ms = now_ms,
                           .primary_heard_at_ms = now_ms,
                           .lease_given_until_ms = now_ms + options->failover_ms};
    return self;
}

void replicator_destroy(replicator_t **self_p) {
    replicator_t *self = *self_p;
    if (!self)
        return;
    arena_free(&self->roster_arena);
    arena_free(&self->proposal_arena);
    free(self);
    *self_p = NULL;
}

/* A disk that is an old copy may lack changes that its id had confirmed, so it takes a new id. */
static bool update_state(replicator_t *self) {
    replica_state_t next = self->state;
    const replica_t *listed = roster_replica(&self->roster, next.id);
    bool is_old_copy = listed && listed->starts > next.starts;
    if (self->has_counted_start && !is_old_copy && next.epoch >= self->roster.epoch)
        return true;
    if (is_old_copy)
        next.id = self->options.spare_id++;
    next.starts += !self->has_counted_start;
    next.epoch = MAX(next.epoch, self->roster.epoch);
    if (self->ports.save(self->ports.context, &next) != ST_OK)
        return self->has_counted_start = false;
    self->is_verified &= !is_old_copy;
    self->state = next;
    return self->has_counted_start = true;
}

void learn_roster(replicator_t *self, const roster_t *roster, int64_t now_ms) {
    uint64_t last_primary = self->roster.primary, known_epoch = self->roster.epoch;
    bool is_ours = slice_is(roster->group, self->state.group) &&
                   (!known_epoch || roster->member == self->roster.member);
    if (is_ours && roster_is_newer(roster, &self->roster) && roster_is_valid(roster)) {
        arena_reset(&self->roster_arena);
        self->roster = roster_copy(&self->roster_arena, roster);
    } else if (!known_epoch || self->has_counted_start) {
        return;
    }
    /* It may already have led the epoch that it finds at its start, so that does not count as new.
     */
    bool is_new_epoch = known_epoch && self->roster.epoch > known_epoch;
    bool is_unused_epoch = is_new_epoch && self->roster.epoch > self->state.epoch;
    bool is_primary = update_state(self) && self->roster.primary == self->state.id;
    if (is_new_epoch)
        self->primary_heard_at_ms = now_ms;
    if (self->phase != PHASE_FOLLOWING && (is_new_epoch || !is_primary)) {
        stop_leading(self, now_ms);
        announce_roster(self);
    }
    if (is_unused_epoch && is_primary && !self->is_reloading && self->disk != DISK_DAMAGED)
        start_leading(self, last_primary, now_ms);
    else if (self->phase != PHASE_FOLLOWING)
        match_followers(self, now_ms);
}

void replicator_take_etcd_roster(replicator_t *self, const roster_t *roster, int64_t now_ms) {
    self->etcd_heard_at_ms = now_ms;
    learn_roster(self, roster, now_ms);
}

bool store_batches(replicator_t *self, const log_batch_t *committed, bool was_staged,
                   const log_batch_t *staged, int64_t now_ms) {
    bool is_stored = self->ports.store(self->ports.context, committed, was_staged, staged) == ST_OK;
    if (!is_stored)
        self->unfit_until_ms = now_ms + 2 * self->options.failover_ms;
    return is_stored;
}

static void take_batches(replicator_t *self, const shipment_t *shipment, int64_t now_ms) {
    position_t end = committed_of(self);
    log_batch_t staged = staged_of(self), due = {0}, next = {0};
    bool was_staged = staged.changes.count && position_equal(staged.last, shipment->committed);
    bool is_for_here = position_equal(shipment->history.after, end);
    if (was_staged)
        due = staged;
    else if (is_for_here)
        due = shipment->history;
    if (position_equal(shipment->proposal.after, due.changes.count ? due.last : end) &&
        !position_equal(shipment->proposal.last, staged.last))
        next = shipment->proposal;
    if (due.changes.count || next.changes.count) {
        store_batches(self, &due, was_staged, &next, now_ms);
    } else if (is_for_here && shipment->reload &&
               !roster_is_in_sync(&self->roster, self->state.id)) {
        self->is_reloading = true;
        self->ports.reload(self->ports.context, shipment->from,
                           shipment->reload == RELOAD_BEHIND ? RELOAD_BEHIND : RELOAD_DIVERGED);
    }
}

/* A full replica stays in sync until it misses a write. So when all are full, each can still
 * answer redirects and take over. */
static bool is_unfit(const replicator_t *self, int64_t now_ms) {
    return self->is_reloading || now_ms < self->unfit_until_ms || self->disk == DISK_DAMAGED ||
           (self->disk != DISK_HEALTHY && !roster_is_in_sync(&self->roster, self->state.id));
}

/* The copy may lack a batch that this replica has confirmed, and a request to list it as in sync
 * may still be on its way to etcd. So it becomes a new replica first. */
static void replace_damaged_data(replicator_t *self, uint64_t source) {
    if (!self->has_id_for_reload) {
        replica_state_t next = self->state;
        next.id = self->options.spare_id++;
        if (self->ports.save(self->ports.context, &next) != ST_OK)
            return;
        self->state = next;
        self->is_verified = false;
        self->has_id_for_reload = true;
    }
    self->is_reloading = true;
    self->ports.reload(self->ports.context, source, RELOAD_DAMAGED);
}

static void follow_shipment(replicator_t *self, const shipment_t *shipment, int64_t now_ms) {
    int64_t lease_ms = MIN(shipment->lease_ms, HOUR_MS);
    self->primary_heard_at_ms = now_ms;
    if (shipment->lease_from_ms && now_ms + lease_ms > self->lease_given_until_ms)
        self->lease_given_until_ms = now_ms + lease_ms;
    if (!is_unfit(self, now_ms))
        take_batches(self, shipment, now_ms);
    if (shipment->lease_from_ms && position_equal(committed_of(self), shipment->committed)) {
        self->is_verified = true;
        self->synced_at_ms = now_ms;
    }
    if (self->disk == DISK_DAMAGED && !self->is_reloading && shipment->lease_from_ms &&
        !roster_is_in_sync(&self->roster, self->state.id))
        replace_damaged_data(self, shipment->from);
}

shipment_ack_t replicator_receive(replicator_t *self, const shipment_t *shipment, int64_t now_ms) {
    learn_roster(self, &shipment->roster, now_ms);
    uint64_t epoch = shipment->roster.epoch;
    bool is_accepted = self->has_counted_start && self->phase == PHASE_FOLLOWING &&
                       shipment->to == self->state.id && epoch == self->state.epoch &&
                       epoch == self->roster.epoch && shipment->from == self->roster.primary;
    if (is_accepted)
        follow_shipment(self, shipment, now_ms);
    return (shipment_ack_t){
        .roster = roster_is_newer(&self->roster, &shipment->roster) ? self->roster : (roster_t){0},
        .from = self->state.id,
        .epoch = is_accepted ? epoch : 0,
        .sequence = shipment->sequence,
        .lease_from_ms = shipment->lease_from_ms,
        .committed = committed_of(self),
        .staged = staged_of(self).last,
        .is_unfit = is_unfit(self, now_ms),
        .is_leaving = self->is_leaving,
        .disk = self->disk,
        .known_epoch = self->roster.epoch};
}

void replicator_reloaded(replicator_t *self, int64_t now_ms) {
    self->is_reloading = false;
    self->primary_heard_at_ms = now_ms;
}

void replicator_note_disk(replicator_t *self, disk_state_t disk) {
    /* The followers may share the disk or fill up with it, so it asks them again at once. */
    if (self->disk == DISK_HEALTHY && disk != DISK_HEALTHY) {
        self->healthy_sequence = self->sequence;
        for (size_t i = 0; i < self->follower_count; i++)
            self->followers[i].sent_at_ms = LONG_AGO_MS;
    }
    self->has_id_for_reload &= disk == DISK_DAMAGED;
    self->disk = disk;
}

/* A damaged follower may have been emptied since it last answered, so that answer must not block
 * the group for ever. */
static void forget_silent_damaged_followers(replicator_t *self, int64_t now_ms) {
    for (follower_t *each = self->followers; each < self->followers + self->follower_count; each++)
        if (!self->is_verified && each->last.disk == DISK_DAMAGED &&
            follower_is_silent(self, each, now_ms))
            each->last = (shipment_ack_t){0};
}

void replicator_tick(replicator_t *self, int64_t now_ms, bool is_busy) {
    /* If this process was itself paused, the others' silence during the pause does not count. */
    int64_t gap_ms = now_ms - self->ticked_at_ms;
    if (gap_ms > self->options.failover_ms / 4) {
        self->primary_heard_at_ms += self->primary_heard_at_ms <= self->ticked_at_ms ? gap_ms : 0;
        for (size_t i = 0; i < self->follower_count; i++)
            self->followers[i].answered_at_ms +=
                self->followers[i].answered_at_ms <= self->ticked_at_ms ? gap_ms : 0;
    }
    self->ticked_at_ms = now_ms;
    forget_silent_damaged_followers(self, now_ms);
    commit_staged_by_all(self, now_ms);
    if (self->phase == PHASE_LEADING)
        self->synced_at_ms = now_ms;
    if (self->phase != PHASE_FOLLOWING)
        ship_to_all(self, now_ms, is_busy);
    if (self->has_counted_start)
        update_roster(self, now_ms);
}

void replicator_leave(replicator_t *self) {
    self->is_leaving = true;
}

bool replicator_has_left(const replicator_t *self, int64_t now_ms) {
    size_t staying = 0;
    if (self->phase == PHASE_FOLLOWING)
        return !roster_is_in_sync(&self->roster, self->state.id) ||
               (roster_count_in_sync(&self->roster) <= needed_in_sync(self) &&
                self->roster.handed_over_by != self->state.id);
    EACH_FOLLOWER(follower, self)
    staying += follower_must_confirm(self, follower) && !follower->last.is_leaving &&
               !follower_is_silent(self, follower, now_ms);
    return !staying;
}

const roster_t *replicator_roster(const replicator_t *self) {
    return &self->roster;
}

uint64_t replicator_id(const replicator_t *self) {
    return self->state.id;
}

bool replicator_is_primary(const replicator_t *self) {
    return self->phase == PHASE_LEADING;
}

int64_t replicator_stale_reads_until_ms(const replicator_t *self) {
    bool may = self->has_counted_start && !self->is_reloading &&
               roster_is_in_sync(&self->roster, self->state.id);
    /* Revocations stay in their set for longer than this. */
    return may ? self->synced_at_ms + DAY_MS : LONG_AGO_MS;
}
