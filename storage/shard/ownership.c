#include "storage/shard/ownership.h"

#include "storage/shard/keys.h"

/* clang-format off */
#define STORED_OWNERSHIP_FIELDS(F, R) \
    F(R, 1, u64, cluster_version) \
    F(R, 2, bytes, owned) \
    F(R, 3, bytes, stale) \
    F(R, 4, u64, move_id) \
    F(R, 5, bytes, moving) \
    F(R, 6, flag, is_fenced) \
    F(R, 7, u64, deliveries) \
    F(R, 8, region_ownership, region_ownership)
RECORD(stored_ownership, STORED_OWNERSHIP_FIELDS);
/* clang-format on */

status_t ownership_load(const view_t *view, ownership_t *self) {
    stored_ownership_t stored;
    status_t status = VIEW_LOAD(view, FAMILY_RECORDS, OWNERSHIP_KEY, stored_ownership, &stored);
    *self = (ownership_t){.cluster_version = stored.cluster_version,
                          .owned = slot_set_of_bytes(stored.owned),
                          .stale = slot_set_of_bytes(stored.stale),
                          .move_id = stored.move_id,
                          .moving = slot_set_of_bytes(stored.moving),
                          .is_fenced = stored.is_fenced,
                          .deliveries = stored.deliveries,
                          .region_ownership = stored.region_ownership};
    return allow_missing(status);
}

void ownership_save(const ownership_t *self, arena_t *arena, change_t *change) {
    stored_ownership_t stored = {.cluster_version = self->cluster_version,
                                 .owned = slot_set_bytes(&self->owned),
                                 .stale = slot_set_bytes(&self->stale),
                                 .move_id = self->move_id,
                                 .moving = slot_set_bytes(&self->moving),
                                 .is_fenced = self->is_fenced,
                                 .deliveries = self->deliveries,
                                 .region_ownership = self->region_ownership};
    change_put(change, arena, OWNERSHIP_KEY, ENCODE(arena, stored_ownership, &stored));
}

slot_set_t ownership_served(const ownership_t *self) {
    return self->is_fenced ? slot_set_without(self->owned, &self->moving) : self->owned;
}

bool ownership_follow(ownership_t *self, const cluster_t *cluster, uint64_t member) {
    slot_set_t given = cluster_slots_of(cluster, member);
    /* The shard has the records of the slots that it owns and of those that a move has delivered.
     * With the first slot map no records exist yet, so it may take any slot. */
    slot_set_t held = self->owned;
    if (self->deliveries)
        slot_set_add_all(&held, &self->moving);
    if (!self->cluster_version)
        held = given;
    slot_set_t missing = slot_set_without(given, &held);
    self->owned = slot_set_without(given, &missing);
    self->cluster_version = cluster->version;
    self->region_ownership = cluster->region_ownership;

    const move_t *move = &cluster->move;
    bool is_in_move = move->source == member || move->target == member;
    if (is_in_move && move->id == self->move_id)
        return !slot_set_count(&missing);
    slot_set_t left = slot_set_without(held, &self->owned);
    slot_set_add_all(&self->stale, &left);
    self->move_id = is_in_move ? move->id : 0;
    self->moving = slot_set_of_bytes(is_in_move ? move->slots : SLICE(""));
    self->is_fenced = false;
    self->deliveries = 0;
    return !slot_set_count(&missing);
}
