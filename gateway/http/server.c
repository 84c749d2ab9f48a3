#include "gateway/http/server.h"

#include <stdlib.h>

#include "gateway/http/acceptor.h"
#include "gateway/http/workers.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/memory.h"
#include "proto/base/thread.h"

enum { MAX_LOOPS = 32, CREATES_AT_ONCE = 256, WORKERS_FOR_EACH_SPARE = 8, DRAIN_CHECK_MS = 2 };

struct http_server {
    server_state_t server;
    acceptor_t *acceptor;
    loop_t *loops[MAX_LOOPS];
    size_t loop_count;
    bool has_started;
};

static status_t start(http_server_t *self, problem_t *problem) {
    server_state_t *server = &self->server;
    size_t workers = (size_t)server->settings->workers;
    size_t spare = (workers + WORKERS_FOR_EACH_SPARE - 1) / WORKERS_FOR_EACH_SPARE;
    permits_init(&server->permits[EXECUTOR_VISIT], (size_t)server->settings->max_fetches);
    permits_init(&server->permits[EXECUTOR_CREATE], CREATES_AT_ONCE);
    permits_init(&server->permits[EXECUTOR_WORKER], workers - spare);
    permits_init(&server->permits[EXECUTOR_SPARE_WORKER], spare);
    for (size_t cores = thread_core_count();
         self->loop_count < cores && self->loop_count < MAX_LOOPS;)
        if (!(self->loops[self->loop_count++] = loop_new(server)))
            return descriptors_exhausted(problem);
    TRY(acceptor_open(&self->acceptor, server, self->loops, self->loop_count, problem));
    TRY(workers_start(&server->workers, server, problem));
    for (size_t i = 0; i < self->loop_count; i++)
        loop_start(self->loops[i]);
    self->has_started = true;
    return ST_OK;
}

http_server_t *http_server_start(const settings_t *settings, metrics_t *metrics,
                                 http_handlers_t handlers, backlog_t *backlog, problem_t *problem) {
    http_server_t *self = memory_new(sizeof *self);
    self->server = (server_state_t){settings, metrics, handlers, .backlog = backlog};
    if (start(self, problem) != ST_OK)
        http_server_stop(&self);
    return self;
}

static void drain(http_server_t *self) {
    self->server.drain_ends_ms = clock_steady_ms() + self->server.settings->drain_ms;
    acceptor_close(self->acceptor);
    for (size_t i = 0; i < self->loop_count; i++)
        loop_wake(self->loops[i]);
    /* Every state of a connection has a deadline, and so has every handler. */
    while (self->server.connections)
        clock_sleep_ms(DRAIN_CHECK_MS);
}

void http_server_stop(http_server_t **self_p) {
    http_server_t *self = *self_p;
    if (!self)
        return;
    if (self->has_started)
        drain(self);
    for (size_t i = 0; i < self->loop_count; i++)
        loop_destroy(&self->loops[i]);
    acceptor_destroy(&self->acceptor);
    workers_stop(&self->server.workers);
    free(self);
    *self_p = NULL;
}
