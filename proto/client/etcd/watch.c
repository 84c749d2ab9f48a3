#include "proto/client/etcd/watch.h"

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"
#include "proto/client/etcd/rosters.h"

enum { USUAL_PAUSE_MS = 500, SHORTEST_PAUSE_MS = 50 };

struct etcd_watch {
    client_t *client;
    etcd_t *etcd;
    thread_t *thread;
    int64_t due_at_ms;
};

static int64_t read_if_due(void *context, arena_t *arena) {
    etcd_watch_t *self = context;
    if (clock_steady_ms() < self->due_at_ms && !client_wants_rosters(self->client))
        return SHORTEST_PAUSE_MS;
    roster_list_t rosters;
    problem_t problem;
    if (rosters_list(self->etcd, arena, &rosters, &problem) != ST_OK)
        log_rarely(LEVEL_WARNING, "network", "%s", problem.detail);
    for (size_t i = 0; i < rosters.count; i++)
        client_take_roster(self->client, &rosters.items[i]);
    self->due_at_ms = clock_steady_ms() + USUAL_PAUSE_MS;
    return SHORTEST_PAUSE_MS;
}

etcd_watch_t *etcd_watch_start(client_t *client, const settings_t *settings) {
    etcd_watch_t *self = memory_new(sizeof *self);
    *self = (etcd_watch_t){client, .etcd = etcd_new(settings)};
    thread_repeat(&self->thread, "sw-etcd-watch", read_if_due, self);
    return self;
}

void etcd_watch_stop(etcd_watch_t **self_p) {
    etcd_watch_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    etcd_destroy(&self->etcd);
    free(self);
    *self_p = NULL;
}
