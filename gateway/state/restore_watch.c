#include "gateway/state/restore_watch.h"

#include "proto/base/log.h"
#include "proto/base/thread.h"

struct restores {
    client_t *client;
    cache_t *cache;
    id_pool_t *ids;
    worker_t *worker;
};

static void run(void *context) {
    restores_t *self = context;
    arena_t arena = {0};
    uint64_t version = 0, last_restore = 0;
    while (client_pause_until_change(self->client, version, self->worker)) {
        arena_reset(&arena);
        cluster_t cluster = client_cluster(self->client, &arena);
        if (version && cluster.last_restore != last_restore) {
            cache_clear(self->cache);
            id_pool_drop_ranges(self->ids);
            log_warning("gateway", "the deployment was restored from a backup; this gateway has "
                                   "dropped its cached links and its IDs");
        }
        version = cluster.version;
        last_restore = cluster.last_restore;
    }
    arena_free(&arena);
}

restores_t *restores_start(client_t *client, cache_t *cache, id_pool_t *ids) {
    restores_t *self = memory_new(sizeof *self);
    *self = (restores_t){.client = client, .cache = cache, .ids = ids};
    worker_start(&self->worker, "sw-restores", run, self);
    return self;
}

void restores_stop(restores_t **self_p) {
    restores_t *self = *self_p;
    if (!self)
        return;
    worker_stop(&self->worker);
    free(self);
    *self_p = NULL;
}
