#include "gateway/state/readiness.h"

static bool knows_admin_key(const readiness_t *self) {
    arena_t arena = {0};
    bool knows = client_cluster(self->client, &arena).admin_key_hash.len > 0;
    arena_free(&arena);
    return knows;
}

bool readiness_is_ready(readiness_t *self) {
    if (!self->was_ready && self->is_published && invalidation_is_ready(self->invalidation) &&
        id_pool_has_leased(self->ids) && redirect_quotas_are_ready(self->redirect_quotas) &&
        directory_cache_is_loaded(self->directory_cache) &&
        region_has_own_share(client_region_ownership(self->client)) && knows_admin_key(self))
        self->was_ready = true;
    return self->was_ready && !readiness_is_draining(self);
}

bool readiness_is_out_of_time(const readiness_t *self) {
    return readiness_is_draining(self) && clock_steady_ms() >= self->drain_ends_ms;
}
