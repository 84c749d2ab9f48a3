#include "gateway/http/connections.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/worker.h"

enum {
    CALM_CHECK_MS = 250,
    CROWDED_CHECK_MS = 10,
    CROWDED_IDLE_MS = 20,
    CROWDED_BODY_MS = 1000,
    DRAIN_CHECK_MS = 5
};

typedef enum { CLOSED, AWAITING_REQUEST, AWAITING_BODY, SERVING } activity_t;

struct connection {
    connections_t *all;
    _Atomic activity_t activity;
    _Atomic int64_t since_ms;
    _Atomic int64_t deadline_ms;
    atomic_bool was_cut;
    int descriptor;            /* -1 until its worker needs it */
    _Atomic uint64_t identity; /* its addresses; 0 until its first request */
};

struct connections {
    connection_t *places;
    size_t place_count;
    size_t crowd;
    int64_t timeout_ms;
    metrics_t *metrics;
    worker_t *watcher;
    atomic_size_t claimed;
    atomic_size_t open;
    atomic_bool is_draining;
    ports_t ports;
};

static bool is_crowded(const connections_t *self) {
    return self->open >= self->crowd;
}

static int64_t idle_limit_ms(const connections_t *self) {
    return self->is_draining || is_crowded(self) ? CROWDED_IDLE_MS : self->timeout_ms;
}

static bool is_overdue(const connection_t *self, int64_t now_ms) {
    activity_t activity = self->activity;
    if (activity == CLOSED || activity == SERVING || self->was_cut)
        return false;
    int64_t waited_ms = now_ms - self->since_ms;
    if (activity == AWAITING_BODY)
        return now_ms >= self->deadline_ms ||
               (is_crowded(self->all) && waited_ms >= CROWDED_BODY_MS);
    return waited_ms >= idle_limit_ms(self->all);
}

/* Only the reading side is shut: what has arrived is still served, and a reply can still go out. */
static void cut_if_overdue(const socket_info_t *socket, void *context) {
    connections_t *self = context;
    if (socket->is_listening)
        return;
    uint64_t identity = socket_identity_of(socket);
    connection_t *place = self->places;
    while (place < self->places + self->place_count && place->identity != identity)
        place++;
    if (place == self->places + self->place_count) {
        /* civetweb names a connection's peer only with its first whole request. */
        if (!socket_is_stalled(socket, idle_limit_ms(self)))
            return;
    } else if (is_overdue(place, clock_steady_ms())) {
        place->was_cut = true;
    } else {
        return;
    }
    shutdown(socket->descriptor, SHUT_RD);
    metric_add(self->metrics, METRIC_HTTP_CUT_OFF, 1);
}

static void watch(void *context) {
    connections_t *self = context;
    while (worker_pause_until_needed(
        self->watcher, is_crowded(self) || self->is_draining ? CROWDED_CHECK_MS : CALM_CHECK_MS)) {
        int64_t now_ms = clock_steady_ms();
        bool is_any_overdue = false;
        for (size_t i = 0; self->open && i < self->place_count; i++)
            is_any_overdue |= is_overdue(&self->places[i], now_ms);
        if (is_any_overdue)
            sockets_visit(self->ports, cut_if_overdue, self);
        if (self->open)
            worker_note_work(self->watcher);
    }
}

size_t connections_crowd(size_t workers) {
    return workers - workers / 8;
}

connections_t *connections_start(ports_t ports, size_t workers, int64_t timeout_ms,
                                 metrics_t *metrics) {
    connections_t *self = memory_new(sizeof *self);
    self->places = memory_new(workers * sizeof *self->places);
    self->ports = ports;
    self->place_count = workers;
    self->crowd = connections_crowd(workers);
    self->timeout_ms = timeout_ms;
    self->metrics = metrics;
    for (size_t i = 0; i < workers; i++)
        self->places[i].all = self;
    worker_start(&self->watcher, "sw-connections", watch, self);
    return self;
}

void connections_stop(connections_t **self_p) {
    connections_t *self = *self_p;
    if (!self)
        return;
    worker_stop(&self->watcher);
    free(self->places);
    free(self);
    *self_p = NULL;
}

connection_t *connections_claim(connections_t *self) {
    size_t index = self->claimed++;
    INVARIANT(index < self->place_count);
    return &self->places[index];
}

void connections_drain(connections_t *self) {
    self->is_draining = true;
    worker_wake(self->watcher);
    int64_t started_ms = clock_steady_ms();
    for (const connection_t *place = self->places; place < self->places + self->place_count;
         place++)
        while (place->activity >= AWAITING_BODY && place->since_ms <= started_ms &&
               clock_steady_ms() < started_ms + self->timeout_ms)
            clock_sleep_ms(DRAIN_CHECK_MS);
}

void connections_await_closed(connections_t *self) {
    int64_t until_ms = clock_steady_ms() + self->timeout_ms;
    while (self->open && clock_steady_ms() < until_ms)
        clock_sleep_ms(DRAIN_CHECK_MS);
}

static void set_activity(connection_t *self, activity_t activity, int64_t now_ms) {
    atomic_store_explicit(&self->since_ms, now_ms, memory_order_relaxed);
    atomic_store_explicit(&self->activity, activity, memory_order_release);
}

void connection_opened(connection_t *self) {
    self->was_cut = false;
    self->descriptor = -1;
    set_activity(self, AWAITING_REQUEST, clock_steady_ms());
    metric_add(self->all->metrics, METRIC_HTTP_CONNECTIONS, 1);
    if (++self->all->open == self->all->crowd)
        worker_wake(self->all->watcher);
    worker_note_work(self->all->watcher);
}

void connection_await_request(connection_t *self, int64_t now_ms) {
    set_activity(self, AWAITING_REQUEST, now_ms);
}

void connection_serve(connection_t *self, const char *peer_address, unsigned peer_port,
                      unsigned local_port, int64_t now_ms) {
    set_activity(self, SERVING, now_ms);
    struct in_addr peer;
    if (!self->identity && inet_pton(AF_INET, peer_address, &peer) == 1)
        self->identity = socket_identity(peer, peer_port, local_port);
}

void connection_await_body(connection_t *self, int64_t timeout_ms) {
    int64_t now_ms = clock_steady_ms();
    self->deadline_ms = now_ms + (timeout_ms ? timeout_ms : self->all->timeout_ms);
    set_activity(self, AWAITING_BODY, now_ms);
}

bool connection_resume(connection_t *self) {
    self->activity = SERVING;
    return !self->was_cut && clock_steady_ms() < self->deadline_ms;
}

void connection_closing(connection_t *self) {
    self->activity = CLOSED;
    self->identity = 0;
    metric_add(self->all->metrics, METRIC_HTTP_CONNECTIONS, -1);
    self->all->open--;
}

int connection_descriptor(connection_t *self) {
    if (self->descriptor < 0)
        self->descriptor = sockets_find(self->all->ports, self->identity);
    return self->descriptor;
}

bool connection_peer_is_gone(connection_t *self) {
    /* One that was reset has no peer any more, and so is not found. */
    struct pollfd item = {.fd = connection_descriptor(self), .events = POLLRDHUP};
    return item.fd < 0 || poll(&item, 1, 0) > 0;
}

bool connection_should_close(const connection_t *self) {
    return self->was_cut || self->all->is_draining || is_crowded(self->all);
}
