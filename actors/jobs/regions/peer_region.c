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

static void match_members(peer_region_t *self, client_t *client, client_t *peer, uint64_t region,
                          const cluster_t *there) {
    for (size_t i = self->count; i-- > 0;) {
        if (!is_followed(there, cluster_member(there, self->tracked[i].member))) {
            log_reader_thread_stop(&self->tracked[i].log_reader_thread);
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
            self->tracked[self->count++].log_reader_thread =
                log_reader_thread_start(client, peer, region, member);
        }
    }
}

standing_with_t peer_region_keep_up(peer_region_t *self, client_t *client, arena_t *arena,
                                    const cluster_t *here, const region_t *region) {
    int64_t now_ms = clock_steady_ms();
    if (self->deployment != region->deployment) {
        peer_region_stop(self);
        self->deployment = region->deployment;
        self->complete_at_ms = now_ms;
    }
    client_t *peer = client_of_region(client, region->number);
    cluster_t there = peer ? client_cluster(peer, arena) : (cluster_t){0};
    bool is_known = there.deployment == region->deployment && there.map_epoch;
    const region_t *listed = regions_find(there.regions, here->region_ownership.own);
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
        progress_t progress = log_reader_thread_progress(self->tracked[i].log_reader_thread);
        uint64_t role = cluster_member(&there, self->tracked[i].member)->role;
        oldest_ms = progress.at_ms < oldest_ms ? progress.at_ms : oldest_ms;
        standing.status.is_copying |= progress.is_copying;
        standing.is_caught_up &=
            role == ROLE_ANALYTICS || (progress.at_ms && progress.map_epoch == there.map_epoch &&
                                       progress.generation == log_reader_generation(here, &there));
        standing.knows_handover &=
            role != ROLE_SHARD ||
            region_is_handed_over(progress.region_ownership, here->region_ownership.own);
    }
    standing.knows_handover &=
        standing.is_caught_up &&
        region_is_handed_over(there.region_ownership, here->region_ownership.own);
    self->complete_at_ms = oldest_ms > self->complete_at_ms ? oldest_ms : self->complete_at_ms;
    standing.status.lag_ms = now_ms - self->complete_at_ms;
    return standing;
}

void peer_region_ask_to_stop(peer_region_t *self) {
    for (size_t i = 0; i < self->count; i++)
        log_reader_thread_ask_to_stop(self->tracked[i].log_reader_thread);
}

void peer_region_stop(peer_region_t *self) {
    peer_region_ask_to_stop(self);
    while (self->count)
        log_reader_thread_stop(&self->tracked[--self->count].log_reader_thread);
    self->deployment = 0;
}
