/* Whether a gateway has what it needs to serve requests, and whether it is shutting down. */
#ifndef GATEWAY_STATE_READINESS_H
#define GATEWAY_STATE_READINESS_H

#include <stdatomic.h>

#include "gateway/state/cache/invalidation.h"
#include "gateway/state/limits/redirect_quotas.h"
#include "proto/client/directory_cache.h"
#include "proto/client/id_pool.h"

typedef struct {
    client_t *client;
    invalidation_t *invalidation;
    id_pool_t *ids;
    redirect_quotas_t *redirect_quotas;
    directory_cache_t *directory_cache;
    atomic_bool is_published; /* commands on this machine can find the gateway */
    atomic_bool was_ready;
    _Atomic int64_t drain_ends_ms; /* on the steady clock; 0 until the gateway drains */
} readiness_t;

/* True from when the gateway can first shorten and redirect until it drains. */
bool readiness_is_ready(readiness_t *self);

static inline bool readiness_is_draining(const readiness_t *self) {
    return self->drain_ends_ms != 0;
}

/* Whether a long request must give up, as the time for draining is nearly over. */
bool readiness_is_out_of_time(const readiness_t *self);

#endif
