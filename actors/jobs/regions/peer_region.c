#include "actors/jobs/regions/peer_region.h"

#include "actors/jobs/regions/log_reader.h"
#include "proto/base/clock.h"

/* A shard that gets a slot logs all of it, so one that has none left can be forgotten. */
static bool is_followed(const cluster_t *there, const member_t *member) {
    if (!member || member->role != ROLE_SHARD)
        return member && (member->role == ROLE_DIRECTORY || member->role == ROLE_ANALYTICS);
    slot_set_t slots = cluster_slots_of(there, member->id);
    return slot_set_count(&slots) > 0;
}

static void match_members(neighbour_t *self, client_t *client, client_t *peer, uint64_t region,
                          const cluster_t *there) {
    for (size_t i = self->count; i-- > 0;) {
        if (!is_followed(there, cluster_member(there, self->tracked[i].member))) {
            tracker_stop(&self->tracked[i].tracker);
            self->tracked[i] = self->tracked[--self->count];
        }
    }
    for (const member_t *member = there->members.items;
         member < there->members.items + there->members.count; member++) {
        size_t at = 0;
        while (at < self->count && self->tracked[at].member != member->id)
            at++;
        if (at == self->count && at < COUNT_OF(self->tracked) && is_followed(there, member)) {
            self->tracked[at].member = member->id;
            self->tracked[self->count++].tracker = tracker_start(client, peer, region, member);
        }
    }
}

standing_with_t neighbour_keep_up(neighbour_t *self, client_t *client, arena_t *arena,
                                  const cluster_t *here, const region_t *region) {
    int64_t now_ms = clock_steady_ms();
    if (self->deployment != region->deployment) {
        neighbour_stop(self);
        self->deployment = region->deployment;
        self->complete_at_ms = now_ms;
    }
    client_t *peer = client_of_region(client, region->number);
    cluster_t there = peer ? client_cluster(peer, arena) : (cluster_t){0};
    bool is_known = there.deployment == region->deployment && there.map_epoch;
    const region_t *listed = regions_find(there.regions, here->duties.own);
    standing_with_t standing = {.status.number = region->number,
                                .is_caught_up = is_known,
                                .knows_handover = is_known,
                                .knows_restore =
                                    listed && listed->last_restore == here->last_restore,
                                .takeovers = there.takeovers};
    if (is_known)
        match_members(self, client, peer, region->number, &there);
    int64_t oldest_ms = is_known ? now_ms : 0;
    for (size_t i = 0; is_known && i < self->count; i++) {
        progress_t progress = tracker_progress(self->tracked[i].tracker);
        uint64_t role = cluster_member(&there, self->tracked[i].member)->role;
        oldest_ms = progress.at_ms < oldest_ms ? progress.at_ms : oldest_ms;
        standing.status.is_copying |= progress.is_copying;
        standing.is_caught_up &=
            role == ROLE_ANALYTICS || (progress.at_ms && progress.map_epoch == there.map_epoch &&
                                       progress.generation == trail_generation(here, &there));
        standing.knows_handover &=
            role != ROLE_SHARD || duties_have_handed(progress.duties, here->duties.own);
    }
    standing.knows_handover &=
        standing.is_caught_up && duties_have_handed(there.duties, here->duties.own);
    self->complete_at_ms = oldest_ms > self->complete_at_ms ? oldest_ms : self->complete_at_ms;
    standing.status.lag_ms = now_ms - self->complete_at_ms;
    return standing;
}

void neighbour_ask_to_stop(neighbour_t *self) {
    for (size_t i = 0; i < self->count; i++)
        tracker_ask_to_stop(self->tracked[i].tracker);
}

void neighbour_stop(neighbour_t *self) {
    neighbour_ask_to_stop(self);
    while (self->count)
        tracker_stop(&self->tracked[--self->count].tracker);
    self->deployment = 0;
}
