/* What every replica does: keeping up with the roster, and following a primary. */
#include <stdlib.h>

#include "actors/replica/core/state.h"
#include "proto/base/clock.h"

replicator_t *replicator_new(const replicator_ports_t *ports, const replicator_options_t *options,
                             const standing_t *standing, int64_t now_ms) {
    replicator_t *self = memory_new(sizeof *self);
    /* It may have given a lease just before it last stopped. */
    *self = (replicator_t){*ports,
                           *options,
                           *standing,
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

/* An old copy of a disk must not pass for the replica that it was, so it becomes a new one. */
static bool update_standing(replicator_t *self) {
    standing_t next = self->standing;
    const replica_t *listed = roster_replica(&self->roster, next.id);
    bool is_old_copy = listed && listed->starts > next.starts;
    if (self->has_counted_start && !is_old_copy && next.epoch >= self->roster.epoch)
        return true;
    if (is_old_copy)
        next.id = self->options.spare_id++;
    next.starts += !self->has_counted_start;
    next.epoch = next.epoch > self->roster.epoch ? next.epoch : self->roster.epoch;
    if (self->ports.save(self->ports.context, &next) != ST_OK)
        return self->has_counted_start = false;
    self->is_verified &= !is_old_copy;
    self->standing = next;
    return self->has_counted_start = true;
}

void learn_roster(replicator_t *self, const roster_t *roster, int64_t now_ms) {
    uint64_t last_primary = self->roster.primary, known_epoch = self->roster.epoch;
    bool is_ours = slice_is(roster->group, self->standing.group) &&
                   (!known_epoch || roster->member == self->roster.member);
    if (is_ours && roster_is_newer(roster, &self->roster) && roster_is_sound(roster)) {
        arena_reset(&self->roster_arena);
        self->roster = roster_copy(&self->roster_arena, roster);
    } else if (!known_epoch || self->has_counted_start) {
        return;
    }
    /* An epoch that it finds at its start may be one that it has led before. */
    bool is_new_epoch = known_epoch && self->roster.epoch > known_epoch;
    bool is_unled = is_new_epoch && self->roster.epoch > self->standing.epoch;
    bool is_primary = update_standing(self) && self->roster.primary == self->standing.id;
    if (is_new_epoch)
        self->primary_heard_at_ms = now_ms;
    if (self->phase != PHASE_FOLLOWING && (is_new_epoch || !is_primary)) {
        stop_leading(self, now_ms);
        announce_roster(self);
    }
    if (is_unled && is_primary && !self->is_reloading && self->disk != DISK_DAMAGED)
        start_leading(self, last_primary, now_ms);
    else if (self->phase != PHASE_FOLLOWING)
        match_followers(self, now_ms);
}

void replicator_hear_etcd(replicator_t *self, const roster_t *roster, int64_t now_ms) {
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
               !roster_is_in_sync(&self->roster, self->standing.id)) {
        self->is_reloading = true;
        self->ports.reload(self->ports.context, shipment->from,
                           shipment->reload == RELOAD_BEHIND ? RELOAD_BEHIND : RELOAD_DIVERGED);
    }
}

/* A full replica stays in sync until it misses a write. So when all are full, each can still
 * answer redirects and take over. */
static bool is_unfit(const replicator_t *self, int64_t now_ms) {
    return self->is_reloading || now_ms < self->unfit_until_ms || self->disk == DISK_DAMAGED ||
           (self->disk != DISK_HEALTHY && !roster_is_in_sync(&self->roster, self->standing.id));
}

/* The copy may lack a batch that this replica has confirmed, and a request to list it as in sync
 * may still be on its way to etcd. So it becomes a new replica first. */
static void replace_damaged_data(replicator_t *self, uint64_t source) {
    if (!self->has_id_for_reload) {
        standing_t next = self->standing;
        next.id = self->options.spare_id++;
        if (self->ports.save(self->ports.context, &next) != ST_OK)
            return;
        self->standing = next;
        self->is_verified = false;
        self->has_id_for_reload = true;
    }
    self->is_reloading = true;
    self->ports.reload(self->ports.context, source, RELOAD_DAMAGED);
}

static void heed(replicator_t *self, const shipment_t *shipment, int64_t now_ms) {
    int64_t lease_ms = shipment->lease_ms < HOUR_MS ? shipment->lease_ms : HOUR_MS;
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
        !roster_is_in_sync(&self->roster, self->standing.id))
        replace_damaged_data(self, shipment->from);
}

shipment_receipt_t replicator_receive(replicator_t *self, const shipment_t *shipment,
                                      int64_t now_ms) {
    learn_roster(self, &shipment->roster, now_ms);
    uint64_t epoch = shipment->roster.epoch;
    bool is_heeded = self->has_counted_start && self->phase == PHASE_FOLLOWING &&
                     shipment->to == self->standing.id && epoch == self->standing.epoch &&
                     epoch == self->roster.epoch && shipment->from == self->roster.primary;
    if (is_heeded)
        heed(self, shipment, now_ms);
    return (shipment_receipt_t){
        .roster = roster_is_newer(&self->roster, &shipment->roster) ? self->roster : (roster_t){0},
        .from = self->standing.id,
        .epoch = is_heeded ? epoch : 0,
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

/* It may have been emptied since, and what it last said must not hold the group up for ever. */
static void forget_the_damaged_and_silent(replicator_t *self, int64_t now_ms) {
    for (follower_t *each = self->followers; each < self->followers + self->follower_count; each++)
        if (!self->is_verified && each->last.disk == DISK_DAMAGED &&
            follower_is_silent(self, each, now_ms))
            each->last = (shipment_receipt_t){0};
}

void replicator_tick(replicator_t *self, int64_t now_ms, bool is_busy) {
    /* While this process was itself held up, the others' silence said nothing. */
    int64_t gap_ms = now_ms - self->ticked_at_ms;
    if (gap_ms > self->options.failover_ms / 4) {
        self->primary_heard_at_ms += self->primary_heard_at_ms <= self->ticked_at_ms ? gap_ms : 0;
        for (size_t i = 0; i < self->follower_count; i++)
            self->followers[i].answered_at_ms +=
                self->followers[i].answered_at_ms <= self->ticked_at_ms ? gap_ms : 0;
    }
    self->ticked_at_ms = now_ms;
    forget_the_damaged_and_silent(self, now_ms);
    commit_what_is_held(self, now_ms);
    if (self->phase == PHASE_LEADING)
        self->synced_at_ms = now_ms;
    if (self->phase != PHASE_FOLLOWING)
        ship_to_all(self, now_ms, is_busy);
    if (self->has_counted_start)
        amend_roster(self, now_ms);
}

void replicator_leave(replicator_t *self) {
    self->is_leaving = true;
}

bool replicator_has_left(const replicator_t *self, int64_t now_ms) {
    size_t staying = 0;
    if (self->phase == PHASE_FOLLOWING)
        return !roster_is_in_sync(&self->roster, self->standing.id) ||
               (roster_count_in_sync(&self->roster) <= needed_in_sync(self) &&
                self->roster.handed_over_by != self->standing.id);
    EACH_FOLLOWER(follower, self)
    staying += follower_is_bound(self, follower) && !follower->last.is_leaving &&
               !follower_is_silent(self, follower, now_ms);
    return !staying;
}

const roster_t *replicator_roster(const replicator_t *self) {
    return &self->roster;
}

uint64_t replicator_id(const replicator_t *self) {
    return self->standing.id;
}

bool replicator_is_primary(const replicator_t *self) {
    return self->phase == PHASE_LEADING;
}

int64_t replicator_stands_in_until_ms(const replicator_t *self) {
    bool may = self->has_counted_start && !self->is_reloading &&
               roster_is_in_sync(&self->roster, self->standing.id);
    /* Revocations stay in their set for longer than this. */
    return may ? self->synced_at_ms + DAY_MS : LONG_AGO_MS;
}
