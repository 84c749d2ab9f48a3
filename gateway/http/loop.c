#include "gateway/http/loop.h"

#include <stdlib.h>

#include "gateway/http/serve_connection.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "proto/base/thread.h"

enum { READY_OF_A_BACKLOG = 16, NO_STACK_PAUSE_MS = 10 };

struct loop {
    connection_set_t set;
    thread_t *thread;
    fibers_t *fibers;
    ev_io mail, wakeups;
    ev_prepare before_sleep;
    ev_timer alarm; /* for the fibers that wait for a time */
    int64_t alarm_ms;
    fiber_buffers_t *spare_memory;
    size_t turns; /* of this round */
    bool is_draining;
    atomic_bool is_stopping;
    atomic_uint places_wanted;
    _Atomic int64_t idle_since_ms, reading_since_ms;
};

static void serve_ready_connections(void *context) {
    loop_t *self = context;
    /* The last to be put back is taken first, while it is still in the processor's cache. */
    fiber_buffers_t *memory = self->spare_memory ? self->spare_memory : memory_new(sizeof *memory);
    self->spare_memory = memory->next_spare;
    for (connection_t *connection; (connection = connection_take_ready(&self->set)); self->turns++)
        serve_connection(connection, memory);
    memory->next_spare = self->spare_memory;
    self->spare_memory = memory;
}

static int64_t since_ms(const struct connection_list *list) {
    return TAILQ_EMPTY(list) ? INT64_MAX : TAILQ_FIRST(list)->since_ms;
}

static void evict_one(loop_t *self) {
    connection_set_t *set = &self->set;
    bool has_idle = since_ms(&set->idle) <= clock_steady_ms() - EVICTABLE_IDLE_MS;
    connection_t *oldest = TAILQ_FIRST(has_idle ? &set->idle : &set->reading);
    if (!oldest || (!has_idle && oldest->since_ms > clock_steady_ms() - EVICTABLE_READING_MS))
        return;
    oldest->is_evicted = connection_end_wait(oldest);
}

static void publish_oldest(loop_t *self) {
    atomic_store_explicit(&self->idle_since_ms, since_ms(&self->set.idle), memory_order_relaxed);
    atomic_store_explicit(&self->reading_since_ms, since_ms(&self->set.reading),
                          memory_order_relaxed);
}

static void begin_to_drain(loop_t *self, int64_t ends_ms) {
    connection_t *each;
    self->is_draining = true;
    TAILQ_FOREACH (each, &self->set.idle, in_list)
        connection_hurry(each, each->since_ms + DRAIN_IDLE_MS);
    TAILQ_FOREACH (each, &self->set.reading, in_list)
        connection_hurry(each, ends_ms);
    TAILQ_FOREACH (each, &self->set.others, in_list)
        connection_hurry(each, ends_ms);
}

static void on_mail(struct ev_loop *events, ev_io *watcher, int happened) {
    (void)happened;
    loop_t *self = watcher->data;
    queue_t connections = {0};
    mailbox_take(self->set.mailbox, &connections);
    for (connection_t *connection; (connection = queue_pop(&connections));) {
        if (connection->state == CONNECTION_QUEUED)
            connection->awaited->is_held = true;
        connection_make_ready(connection);
    }
    for (unsigned wanted = atomic_exchange(&self->places_wanted, 0); wanted; wanted--)
        evict_one(self);
    if (self->set.server->drain_ends_ms && !self->is_draining)
        begin_to_drain(self, self->set.server->drain_ends_ms);
    if (self->is_stopping)
        ev_break(events, EVBREAK_ALL);
}

static void on_wakeups(struct ev_loop *events, ev_io *watcher, int happened) {
    (void)events, (void)happened;
    fibers_take_wakeups(((loop_t *)watcher->data)->fibers);
}

static void on_alarm(struct ev_loop *events, ev_timer *timer, int happened) {
    (void)events, (void)happened;
    ((loop_t *)timer->data)->alarm_ms = FIBER_FOREVER;
}

static void set_alarm(loop_t *self, int64_t due_ms) {
    if (due_ms >= self->alarm_ms)
        return;
    self->alarm_ms = due_ms;
    ev_timer_stop(self->set.events, &self->alarm);
    ev_timer_set(&self->alarm, (double)(due_ms - clock_steady_ms()) / SECOND_MS, 0);
    ev_timer_start(self->set.events, &self->alarm);
}

static void on_before_sleep(struct ev_loop *events, ev_prepare *watcher, int happened) {
    (void)events, (void)happened;
    loop_t *self = watcher->data;
    bool has_stack = true;
    while (has_stack && !TAILQ_EMPTY(&self->set.ready))
        has_stack = fibers_start(self->fibers, serve_ready_connections, self);
    if (!has_stack) {
        log_rarely(LEVEL_ERROR, "http", "there is no memory for another request; it waits");
        set_alarm(self, clock_steady_ms() + NO_STACK_PAUSE_MS);
    }
    set_alarm(self, fibers_end_round(self->fibers));
    if (self->turns >= READY_OF_A_BACKLOG)
        backlog_note(self->set.server->backlog, clock_steady_ms());
    self->turns = 0;
    publish_oldest(self);
}

static void run(void *context) {
    log_never_wait();
    ev_run(((loop_t *)context)->set.events, 0);
}

loop_t *loop_new(server_state_t *server) {
    struct ev_loop *events = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV | EVFLAG_NOSIGMASK);
    if (!events)
        return NULL;
    loop_t *self = memory_new(sizeof *self);
    connection_set_t *set = &self->set;
    *set = (connection_set_t){.server = server, .events = events, .mailbox = mailbox_new()};
    TAILQ_INIT(&set->idle);
    TAILQ_INIT(&set->reading);
    TAILQ_INIT(&set->ready);
    TAILQ_INIT(&set->others);
    self->fibers = fibers_new();
    self->alarm_ms = FIBER_FOREVER;
    publish_oldest(self);
    ev_io_init(&self->mail, on_mail, mailbox_descriptor(set->mailbox), EV_READ);
    ev_io_init(&self->wakeups, on_wakeups, fibers_descriptor(self->fibers), EV_READ);
    ev_prepare_init(&self->before_sleep, on_before_sleep);
    ev_timer_init(&self->alarm, on_alarm, 0, 0);
    self->mail.data = self->wakeups.data = self->before_sleep.data = self->alarm.data = self;
    ev_io_start(events, &self->mail);
    ev_io_start(events, &self->wakeups);
    ev_prepare_start(events, &self->before_sleep);
    return self;
}

void loop_start(loop_t *self) {
    thread_start(&self->thread, "sw-loop", run, self);
}

void loop_destroy(loop_t **self_p) {
    loop_t *self = *self_p;
    if (!self)
        return;
    self->is_stopping = true;
    loop_wake(self);
    thread_stop(&self->thread);
    for (fiber_buffers_t *memory; (memory = self->spare_memory);) {
        self->spare_memory = memory->next_spare;
        fiber_buffers_free(memory);
    }
    ev_loop_destroy(self->set.events);
    fibers_destroy(&self->fibers);
    mailbox_destroy(&self->set.mailbox);
    free(self);
    *self_p = NULL;
}

connection_set_t *loop_connections(loop_t *self) {
    return &self->set;
}

void loop_adopt(loop_t *self, connection_t *connection, bool is_own_thread) {
    /* Its request has usually arrived by now, so it is read without waiting for an event. */
    if (is_own_thread)
        connection_make_ready(connection);
    else
        mailbox_post_one(self->set.mailbox, connection);
}

void loop_ask_for_room(loop_t *self) {
    self->places_wanted++;
    loop_wake(self);
}

void loop_wake(loop_t *self) {
    mailbox_wake(self->set.mailbox);
}

int64_t loop_idle_since_ms(const loop_t *self) {
    return self->idle_since_ms;
}

int64_t loop_reading_since_ms(const loop_t *self) {
    return self->reading_since_ms;
}
