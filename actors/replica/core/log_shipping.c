/* What a primary sends to each follower, and how it handles the acknowledgements. Only one batch at
 * a time is on its way to a follower. It is sent again only once an acknowledgement shows that it
 * was lost. */
#include "actors/replica/core/state.h"

enum { HEARTBEATS = 8 }; /* in `failover_ms` */

static void send_to(replicator_t *self, uint64_t id, shipment_t *shipment) {
    shipment->roster = self->roster;
    shipment->from = self->state.id;
    shipment->to = id;
    shipment->sequence = ++self->sequence;
    self->ports.send(self->ports.context, roster_replica(&self->roster, id), shipment);
}

void announce_roster(replicator_t *self) {
    for (size_t i = 0; self->phase == PHASE_FOLLOWING && self->roster.primary != self->state.id &&
                       i < self->roster.replicas.count;
         i++)
        if (self->roster.replicas.items[i].id != self->state.id)
            send_to(self, self->roster.replicas.items[i].id, &(shipment_t){0});
}

static void load_history(replicator_t *self, follower_t *follower, arena_t *arena,
                         shipment_t *shipment) {
    status_t status = self->ports.history(self->ports.context, arena, follower->last.committed,
                                          &shipment->history);
    if (status == ST_OK) {
        follower->reload_index = 0;
        follower->is_joining |= position_equal(shipment->history.last, shipment->committed) &&
                                !follower->last.is_leaving;
        return;
    }
    shipment->history = (log_batch_t){.after = follower->last.committed};
    follower->is_joining = false;
    if (self->disk == DISK_DAMAGED)
        return;
    shipment->reload = status == ST_CHANGED ? RELOAD_DIVERGED : RELOAD_BEHIND;
    follower->reload_index = shipment->committed.index;
}

static void load(replicator_t *self, follower_t *follower, arena_t *arena, shipment_t *shipment) {
    bool holds_proposal =
        self->proposal.changes.count && follower_holds(follower, self->proposal.last);
    if (holds_proposal || follower_holds(follower, shipment->committed)) {
        follower->reload_index = 0;
        follower->is_joining = !follower->last.is_leaving;
    } else if (!roster_is_in_sync(&self->roster, follower->id)) {
        load_history(self, follower, arena, shipment);
    } else {
        return;
    }
    if (!holds_proposal && (follower->is_joining || follower_must_confirm(self, follower)))
        shipment->proposal = self->proposal;
}

static void ship(replicator_t *self, follower_t *follower, bool may_load, int64_t now_ms,
                 bool is_busy) {
    arena_t arena = {0};
    shipment_t shipment = {.committed = committed_of(self)};
    bool is_responsive = follower->last.sequence && !follower->last.is_unfit &&
                         !follower_is_silent(self, follower, now_ms);
    follower->is_joining &= is_responsive && !follower->last.is_leaving;
    if (is_responsive && may_load && !follower->awaited_sequence)
        load(self, follower, &arena, &shipment);
    bool has_batch = shipment.history.changes.count || shipment.proposal.changes.count;
    bool has_news = is_responsive && !is_busy && !follower->awaited_sequence &&
                    !position_equal(follower->told_committed, shipment.committed);
    if (has_batch || has_news ||
        now_ms - follower->sent_at_ms >= self->options.failover_ms / HEARTBEATS) {
        if (self->phase == PHASE_LEADING) {
            shipment.lease_from_ms = now_ms;
            shipment.lease_ms = self->options.failover_ms;
        }
        send_to(self, follower->id, &shipment);
        follower->sent_at_ms = now_ms;
        follower->told_committed = shipment.committed;
        if (has_batch)
            follower->awaited_sequence = shipment.sequence;
    }
    arena_free(&arena);
}

/* A primary whose disk may be an old copy overwrites nothing until it has seen what others have. */
static bool may_load(const replicator_t *self, int64_t now_ms) {
    EACH_FOLLOWER(follower, self)
    if (!self->is_verified && roster_is_in_sync(&self->roster, follower->id) &&
        (follower->last.sequence ? follower_is_ahead(self, follower)
                                 : !follower_is_silent(self, follower, now_ms)))
        return false;
    return true;
}

void ship_to_all(replicator_t *self, int64_t now_ms, bool is_busy) {
    bool is_allowed = may_load(self, now_ms);
    for (size_t i = 0; i < self->follower_count; i++)
        ship(self, &self->followers[i], is_allowed, now_ms, is_busy);
}

bool follower_is_ahead(const replicator_t *self, const follower_t *follower) {
    position_t own = committed_of(self), staged = follower->last.staged;
    if (follower->last.committed.index != own.index)
        return follower->last.committed.index > own.index;
    return staged.epoch > staged_of(self).last.epoch && staged.epoch != self->roster.epoch;
}

/* Only the previous primary could hold a lease. It has answered, so it has given that up. */
static void stop_waiting_for(replicator_t *self, const follower_t *follower, int64_t now_ms) {
    if (follower->id == self->roster.handed_over_by && now_ms < self->may_serve_at_ms)
        self->may_serve_at_ms = now_ms;
}

/* A follower that cannot store the new epoch confirms nothing, but its answer shows that it is no
 * longer primary. */
static void take_refusal(replicator_t *self, follower_t *follower, const shipment_ack_t *ack,
                         int64_t now_ms) {
    if (ack->known_epoch != self->roster.epoch)
        return;
    stop_waiting_for(self, follower, now_ms);
    if (ack->disk != DISK_HEALTHY) {
        follower->last.is_unfit = true;
        follower->last.disk = ack->disk;
    }
}

void replicator_take_ack(replicator_t *self, const shipment_ack_t *ack, int64_t now_ms) {
    learn_roster(self, &ack->roster, now_ms);
    follower_t *follower = (follower_t *)follower_by_id(self, ack->from);
    if (!follower || ack->sequence <= follower->last.sequence)
        return;
    if (ack->epoch != self->roster.epoch) {
        take_refusal(self, follower, ack, now_ms);
        return;
    }
    follower->last = *ack;
    follower->last.roster = (roster_t){0};
    follower->answered_at_ms = now_ms;
    if (ack->lease_from_ms && ack->lease_from_ms <= now_ms)
        follower->lease_from_ms = ack->lease_from_ms;
    if (ack->sequence >= follower->awaited_sequence)
        follower->awaited_sequence = 0;
    stop_waiting_for(self, follower, now_ms);
}
