#include "proto/model/cluster/cluster.h"

#include <inttypes.h>

member_t *cluster_member(const cluster_t *self, uint64_t id) {
    for (size_t i = 0; i < self->members.count; i++)
        if (self->members.items[i].id == id)
            return &self->members.items[i];
    return NULL;
}

member_t *cluster_member_in_role(const cluster_t *self, role_t role) {
    for (size_t i = 0; i < self->members.count; i++)
        if (self->members.items[i].role == role)
            return &self->members.items[i];
    return NULL;
}

uint64_t cluster_slot_number(const cluster_t *self, unsigned slot) {
    return big_endian_read(slice_head(slice_skip(self->slot_map, 2 * (size_t)slot), 2));
}

member_t *cluster_slot_owner(const cluster_t *self, unsigned slot) {
    uint64_t number = cluster_slot_number(self, slot);
    for (size_t i = 0; number && i < self->members.count; i++)
        if (self->members.items[i].number == number)
            return &self->members.items[i];
    return NULL;
}

slot_set_t cluster_slots_of(const cluster_t *self, uint64_t member) {
    slot_set_t slots = {0};
    const member_t *shard = cluster_member(self, member);
    for (unsigned slot = 0; shard && shard->number && slot < SLOT_COUNT; slot++)
        if (cluster_slot_number(self, slot) == shard->number)
            slot_set_add(&slots, slot);
    return slots;
}

u64_list_t cluster_slot_owners(const cluster_t *self, arena_t *arena) {
    u64_list_t owners = {0};
    for (size_t i = 0; i < self->members.count; i++) {
        slot_set_t slots = cluster_slots_of(self, self->members.items[i].id);
        if (slot_set_count(&slots))
            LIST_ADD(arena, owners) = self->members.items[i].id;
    }
    return owners;
}

size_t cluster_count_active_shards(const cluster_t *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->members.count; i++)
        count += self->members.items[i].role == ROLE_SHARD && !self->members.items[i].is_draining;
    return count;
}

bool cluster_is_drained(const cluster_t *self, const member_t *shard) {
    slot_set_t slots = cluster_slots_of(self, shard->id);
    return shard->is_draining && !slot_set_count(&slots) && self->move.target != shard->id;
}

void cluster_retire(cluster_t *self, arena_t *arena, uint64_t id) {
    enum { REMEMBERED = 1000 };
    u64_list_t retired = {0};
    LIST_ADD(arena, retired) = id;
    for (size_t i = 0; i < self->retired.count && retired.count < REMEMBERED; i++)
        LIST_ADD(arena, retired) = self->retired.items[i];
    self->retired = retired;
}

region_t cluster_as_region(const cluster_t *self) {
    return (region_t){self->region_ownership.own, self->deployment,
                      .last_restore = self->last_restore,
                      .is_recovering = self->region_ownership.is_recovering};
}

bool cluster_has_retired(const cluster_t *self, uint64_t id) {
    return u64_list_has(self->retired, id);
}

bool cluster_has_other_regions(const cluster_t *self) {
    for (size_t i = 0; i < self->regions.count; i++)
        if (self->regions.items[i].number != self->region_ownership.own &&
            region_is_live(&self->regions.items[i]))
            return true;
    return false;
}

bool cluster_holds_moves(const cluster_t *self, int64_t now_ms) {
    return now_ms < self->moves_held_until_ms;
}

uint64_t cluster_deployment_version(const cluster_t *self) {
    return version_or_first(self->deployment_version);
}

uint64_t cluster_minimum_program(const cluster_t *self) {
    return version_or_first(self->upgrade.minimum);
}

status_t cluster_require_version(const cluster_t *self, uint64_t version, problem_t *problem) {
    if (cluster_deployment_version(self) >= version)
        return ST_OK;
    text_list_t behind = self->upgrade.behind;
    problem_set(problem, ST_UPGRADE_PENDING,
                "this needs deployment version %" PRIu64 ", and the deployment is at %" PRIu64
                ". It rises by itself once every process runs a newer shortwire",
                version, cluster_deployment_version(self));
    for (size_t i = 0; i < behind.count; i++)
        problem_set(problem, ST_UPGRADE_PENDING, "%s%s %.*s", problem->detail,
                    i ? ";" : ". For now,", SLICE_ARG(behind.items[i]));
    /* Only a directory that runs the newer program lists who is behind. */
    if (!behind.count)
        problem_set(problem, ST_UPGRADE_PENDING,
                    "%s. For now, the directory runs an older one or has not checked yet",
                    problem->detail);
    return ST_UPGRADE_PENDING;
}

void cluster_add_member(cluster_t *self, arena_t *arena, member_t member) {
    member_list_t members = {0};
    for (size_t i = 0; i < self->members.count; i++)
        LIST_ADD(arena, members) = self->members.items[i];
    LIST_ADD(arena, members) = member;
    self->members = members;
}
