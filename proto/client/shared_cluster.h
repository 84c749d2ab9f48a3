/* One version of the cluster record, which many threads read without copying it. */
#ifndef PROTO_CLIENT_SHARED_CLUSTER_H
#define PROTO_CLIENT_SHARED_CLUSTER_H

#include <stdatomic.h>

#include "proto/model/cluster/cluster.h"

/* Nobody changes it once it is made. */
typedef struct {
    cluster_t cluster; /* points into `encoded` */
    slice_t encoded;
    arena_t arena;
    atomic_size_t holders;
} shared_cluster_t;

/* Copies the record. The caller is the first holder. */
shared_cluster_t *shared_cluster_new(const cluster_t *cluster);
shared_cluster_t *shared_cluster_hold(shared_cluster_t *self);
/* Does nothing for NULL. */
void shared_cluster_release(shared_cluster_t **self_p);

/* A copy that the caller may change. */
cluster_t shared_cluster_copy(const shared_cluster_t *self, arena_t *arena);

#endif
