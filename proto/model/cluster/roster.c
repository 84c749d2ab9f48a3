#include "proto/model/cluster/roster.h"

#include "proto/model/cluster/endpoint.h"
#include "proto/model/values/text.h"

replica_t *roster_replica(const roster_t *self, uint64_t id) {
    for (size_t i = 0; i < self->replicas.count; i++)
        if (self->replicas.items[i].id == id)
            return &self->replicas.items[i];
    return NULL;
}

bool roster_is_in_sync(const roster_t *self, uint64_t id) {
    const replica_t *replica = roster_replica(self, id);
    return replica && replica->is_in_sync;
}

size_t roster_count_in_sync(const roster_t *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->replicas.count; i++)
        count += self->replicas.items[i].is_in_sync;
    return count;
}

bool roster_has_removed(const roster_t *self, uint64_t id) {
    return u64_list_has(self->removed, id);
}

bool roster_is_newer(const roster_t *self, const roster_t *other) {
    return self->epoch != other->epoch ? self->epoch > other->epoch
                                       : self->version > other->version;
}

bool group_name_is_valid(slice_t name) {
    return name.len && name.len <= GROUP_NAME_MAX_BYTES && text_is_alnum_or(name, "._-");
}

bool roster_is_valid(const roster_t *self) {
    if (self->replicas.count > REPLICAS_MAX || self->removed.count > REMOVED_KEPT)
        return false;
    for (size_t i = 0; i < self->replicas.count; i++) {
        const replica_t *replica = &self->replicas.items[i];
        if (!replica->id || roster_replica(self, replica->id) != replica ||
            (replica->zone.len && !group_name_is_valid(replica->zone)) ||
            endpoint_parse(replica->endpoint, &(endpoint_t){0}, &(problem_t){0}) != ST_OK)
            return false;
    }
    return self->role && self->role < ROLE_GATEWAY && group_name_is_valid(self->group) &&
           self->member && self->epoch && self->epoch < INT64_MAX && self->version &&
           self->version < INT64_MAX && roster_is_in_sync(self, self->primary);
}

roster_t roster_copy(arena_t *arena, const roster_t *self) {
    roster_t copy = *self;
    copy.group = arena_copy(arena, self->group);
    copy.replicas = (replica_list_t){0};
    copy.removed = (u64_list_t){0};
    for (size_t i = 0; i < self->replicas.count; i++) {
        replica_t replica = self->replicas.items[i];
        replica.endpoint = arena_copy(arena, replica.endpoint);
        replica.zone = arena_copy(arena, replica.zone);
        LIST_ADD(arena, copy.replicas) = replica;
    }
    for (size_t i = 0; i < self->removed.count; i++)
        LIST_ADD(arena, copy.removed) = self->removed.items[i];
    return copy;
}
