#include "proto/client/shared_cluster.h"

#include <stdlib.h>

#include "proto/base/memory.h"

static cluster_t decode(arena_t *arena, slice_t encoded) {
    cluster_t cluster;
    bool decoded = DECODE(arena, cluster, encoded, &cluster);
    INVARIANT(decoded);
    return cluster;
}

shared_cluster_t *shared_cluster_new(const cluster_t *cluster) {
    shared_cluster_t *self = memory_new(sizeof *self);
    self->encoded = ENCODE(&self->arena, cluster, cluster);
    self->cluster = decode(&self->arena, self->encoded);
    return shared_cluster_hold(self);
}

shared_cluster_t *shared_cluster_hold(shared_cluster_t *self) {
    self->holders++;
    return self;
}

void shared_cluster_release(shared_cluster_t **self_p) {
    shared_cluster_t *self = *self_p;
    *self_p = NULL;
    if (!self || --self->holders)
        return;
    arena_free(&self->arena);
    free(self);
}

cluster_t shared_cluster_copy(const shared_cluster_t *self, arena_t *arena) {
    return decode(arena, arena_copy(arena, self->encoded));
}
