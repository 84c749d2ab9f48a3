#include "gateway/http/acceptor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "gateway/http/listeners.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"

enum {
    USUAL_MAX_CONNECTIONS = 20000,
    /* Descriptors that are left to the stores, the workers and the other roles. */
    MOST_DESCRIPTORS_KEPT = 4096,
    ACCEPTS_AT_ONCE = 256,
    /* The most new connections that may be open before those they replace have closed. */
    MOST_OVER_LIMIT = 16,
    /* Handing a connection to another loop costs a wake-up, so a small imbalance is accepted. */
    BORNE_IMBALANCE = 2,
    PAUSE_MS = 2,
    FULL_FOR_MS = 50,
};

struct acceptor {
    server_state_t *server;
    loop_t *const *loops;
    size_t loop_count;
    struct ev_loop *events;
    int64_t max_connections;
    listeners_t listeners;
    ev_io watchers[LISTENERS_MAX];
    ev_timer pause;
    ev_async closing;
    atomic_bool is_closed;
};

static loop_t *least_loaded(const acceptor_t *self) {
    loop_t *best = self->loops[0];
    int64_t fewest = loop_connections(best)->count - BORNE_IMBALANCE;
    for (size_t i = 1; i < self->loop_count; i++) {
        int64_t count = loop_connections(self->loops[i])->count;
        best = count < fewest ? self->loops[i] : best;
        fewest = count < fewest ? count : fewest;
    }
    return best;
}

static loop_t *with_oldest(const acceptor_t *self, int64_t (*since_ms)(const loop_t *),
                           int64_t least_age_ms) {
    loop_t *best = NULL;
    int64_t oldest_ms = clock_steady_ms() - least_age_ms;
    for (size_t i = 0; i < self->loop_count; i++) {
        int64_t each_ms = since_ms(self->loops[i]);
        best = each_ms <= oldest_ms ? self->loops[i] : best;
        oldest_ms = each_ms <= oldest_ms ? each_ms : oldest_ms;
    }
    return best;
}

/* NULL when no connection can be ended. */
static loop_t *able_to_make_room(const acceptor_t *self) {
    loop_t *loop = with_oldest(self, loop_idle_since_ms, EVICTABLE_IDLE_MS);
    return loop ? loop : with_oldest(self, loop_reading_since_ms, EVICTABLE_READING_MS);
}

static void watch_listeners(acceptor_t *self, void (*change)(struct ev_loop *, ev_io *)) {
    for (size_t i = 0; i < self->listeners.count; i++)
        change(self->events, &self->watchers[i]);
}

static void pause_accepting(acceptor_t *self) {
    watch_listeners(self, ev_io_stop);
    self->pause.repeat = (double)PAUSE_MS / SECOND_MS;
    ev_timer_again(self->events, &self->pause);
}

static void pause_as_full(acceptor_t *self) {
    self->server->full_until_ms = clock_steady_ms() + FULL_FOR_MS;
    pause_accepting(self);
}

static void on_pause_over(struct ev_loop *events, ev_timer *timer, int happened) {
    (void)happened;
    ev_timer_stop(events, timer);
    watch_listeners(timer->data, ev_io_start);
}

/* False when there is none, or it cannot be taken now. */
static bool accept_one(acceptor_t *self, const listener_t *listener, loop_t *loop, bool replaces) {
    struct sockaddr_storage peer = {0};
    int socket = accept4(listener->socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                         SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)) {
        descriptors_log_exhausted();
        loop_t *able = able_to_make_room(self);
        if (able)
            loop_ask_for_room(able);
        pause_as_full(self);
    }
    if (socket < 0)
        return false;
    connection_t *connection =
        connection_new(loop_connections(loop), socket, address_of_socket(&peer));
    connection->is_on_metrics_port = listener->is_for_metrics;
    if (replaces)
        loop_ask_for_room(loop);
    loop_adopt(loop, connection, loop == self->loops[0]);
    return true;
}

static void on_listener(struct ev_loop *events, ev_io *watcher, int happened) {
    (void)events, (void)happened;
    acceptor_t *self = watcher->data;
    const listener_t *listener = &self->listeners.items[watcher - self->watchers];
    for (int accepted = 0; accepted < ACCEPTS_AT_ONCE; accepted++) {
        int64_t over = self->server->connections - self->max_connections;
        loop_t *loop = over < 0                 ? least_loaded(self)
                       : over < MOST_OVER_LIMIT ? able_to_make_room(self)
                                                : NULL;
        /* A client is certain to be waiting only at the first accept after the event. */
        if (!loop && !accepted) {
            log_rarely(LEVEL_WARNING, "http",
                       "all %" PRId64 " connections are in use, so new ones wait; see "
                       "--max-connections",
                       self->max_connections);
            pause_as_full(self);
        }
        /* Which connection is the oldest is known again only after the next round. */
        if (!loop || !accept_one(self, listener, loop, over >= 0) || over >= 0)
            return;
    }
}

static void on_closing(struct ev_loop *events, ev_async *watcher, int happened) {
    (void)happened;
    enum { MOST_WAITING = 65535 };
    acceptor_t *self = watcher->data;
    for (size_t i = 0; i < self->listeners.count; i++)
        for (int count = 0; count < MOST_WAITING &&
                            accept_one(self, &self->listeners.items[i], least_loaded(self), false);)
            count++;
    watch_listeners(self, ev_io_stop);
    ev_timer_stop(events, &self->pause);
    listeners_close(&self->listeners);
    self->is_closed = true;
}

static int64_t choose_max_connections(const settings_t *settings) {
    uint64_t limit = descriptors_raise_limit();
    int64_t allowed =
        (int64_t)(limit - (limit / 2 < MOST_DESCRIPTORS_KEPT ? limit / 2 : MOST_DESCRIPTORS_KEPT));
    int64_t wanted = settings->max_connections ? settings->max_connections : USUAL_MAX_CONNECTIONS;
    if (settings->max_connections > allowed)
        log_warning("http",
                    "the limit of %" PRIu64 " open files allows only %" PRId64
                    " connections. " DESCRIPTORS_REMEDY,
                    limit, allowed);
    return wanted < allowed ? wanted : allowed;
}

status_t acceptor_open(acceptor_t **self_p, server_state_t *server, loop_t *const *loops,
                       size_t loop_count, problem_t *problem) {
    acceptor_t *self = *self_p = memory_new(sizeof *self);
    self->server = server;
    self->loops = loops;
    self->loop_count = loop_count;
    self->events = loop_connections(loops[0])->events;
    self->max_connections = choose_max_connections(server->settings);
    metric_set(server->metrics, METRIC_HTTP_MAX_CONNECTIONS, self->max_connections);
    TRY(listeners_open(&self->listeners, server->settings, problem));
    for (size_t i = 0; i < self->listeners.count; i++) {
        ev_io_init(&self->watchers[i], on_listener, self->listeners.items[i].socket, EV_READ);
        self->watchers[i].data = self;
    }
    ev_timer_init(&self->pause, on_pause_over, 0, 0);
    ev_async_init(&self->closing, on_closing);
    self->pause.data = self->closing.data = self;
    ev_async_start(self->events, &self->closing);
    watch_listeners(self, ev_io_start);
    return ST_OK;
}

void acceptor_close(acceptor_t *self) {
    ev_async_send(self->events, &self->closing);
    while (!self->is_closed)
        clock_sleep_ms(1);
}

void acceptor_destroy(acceptor_t **self_p) {
    if (*self_p)
        listeners_close(&(*self_p)->listeners);
    free(*self_p);
    *self_p = NULL;
}
