#include "gateway/state/restore_watch.h"

#include "proto/base/log.h"
#include "proto/base/thread.h"

struct restores {
    client_t *client;
    cache_t *cache;
    id_pool_t *ids;
    thread_t *thread;
};

static void run(void *context) {
    restore_watch_t *self = context;
    arena_t arena = {0};
    uint64_t version = 0, last_restore = 0;
    while (client_pause_until_change(self->client, version, self->thread)) {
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

restore_watch_t *restore_watch_start(client_t *client, cache_t *cache, id_pool_t *ids) {
    restore_watch_t *self = memory_new(sizeof *self);
    *self = (restore_watch_t){.client = client, .cache = cache, .ids = ids};
    thread_start(&self->thread, "sw-restores", run, self);
    return self;
}

void restore_watch_stop(restore_watch_t **self_p) {
    restore_watch_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    free(self);
    *self_p = NULL;
}
