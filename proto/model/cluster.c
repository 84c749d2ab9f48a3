#include "proto/model/cluster.h"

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

static uint64_t owner_number(const cluster_t *self, unsigned slot) {
    return big_endian_read(slice_head(slice_skip(self->slot_map, 2 * (size_t)slot), 2));
}

member_t *cluster_slot_owner(const cluster_t *self, unsigned slot) {
    uint64_t number = owner_number(self, slot);
    for (size_t i = 0; number && i < self->members.count; i++)
        if (self->members.items[i].number == number)
            return &self->members.items[i];
    return NULL;
}

slot_set_t cluster_slots_of(const cluster_t *self, uint64_t member) {
    slot_set_t slots = {0};
    const member_t *shard = cluster_member(self, member);
    for (unsigned slot = 0; shard && shard->number && slot < SLOT_COUNT; slot++)
        if (owner_number(self, slot) == shard->number)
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
