#include "gateway/http/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

/* How long after the start of a drain a rate limit may still hold a request or its reply back. */
enum { DRAIN_THROTTLED_MS = 3000 };

static void move_to(connection_t *self, struct connection_list *list) {
    if (self->list)
        TAILQ_REMOVE(self->list, self, in_list);
    self->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, self, in_list);
}

static void leave_state(connection_t *self) {
    if (self->state == CONNECTION_QUEUED)
        metric_add(self->set->server->metrics, METRIC_HTTP_QUEUED, -1);
}

void connection_make_ready(connection_t *self) {
    leave_state(self);
    self->last_state = self->state;
    self->state = CONNECTION_BUSY;
    move_to(self, &self->set->ready);
}

connection_t *connection_take_ready(connection_set_t *set) {
    connection_t *self = TAILQ_FIRST(&set->ready);
    if (self)
        move_to(self, NULL);
    return self;
}

void connection_watch(connection_t *self, int events) {
    ev_io *watcher = &self->watcher;
    if (events == (ev_is_active(watcher) ? watcher->events & (EV_READ | EV_WRITE) : 0))
        return;
    ev_io_stop(self->set->events, watcher);
    if (!events)
        return;
    ev_io_modify(watcher, events);
    ev_io_start(self->set->events, watcher);
}

static bool ignores_socket(connection_state_t state) {
    return state == CONNECTION_QUEUED || state == CONNECTION_DELAYED;
}

static void on_socket(struct ev_loop *events, ev_io *watcher, int happened) {
    (void)events, (void)happened;
    connection_t *self = watcher->data;
    if (self->watching_fiber)
        fiber_resume(self->watching_fiber);
    else if (self->state != CONNECTION_BUSY && !ignores_socket(self->state))
        connection_make_ready(self);
    /* Most clients are silent while they wait, so the watcher is only stopped for the others. */
    else if (self->list != &self->set->ready)
        connection_watch(self, 0);
}

/* Most deadlines only move later, so the timer is not reset until it fires. */
static void arm_timer(connection_t *self, int64_t now_ms) {
    if (ev_is_active(&self->timer) && self->timer_ms <= self->deadline_ms)
        return;
    ev_timer_stop(self->set->events, &self->timer);
    self->timer_ms = self->deadline_ms;
    ev_timer_set(&self->timer, (double)(self->deadline_ms - now_ms + 1) / SECOND_MS, 0);
    ev_timer_start(self->set->events, &self->timer);
}

bool connection_end_wait(connection_t *self) {
    if (self->state == CONNECTION_QUEUED && !permit_withdraw(&self->awaited->claim))
        return false;
    self->is_overdue = true;
    connection_make_ready(self);
    return true;
}

static void on_timer(struct ev_loop *events, ev_timer *timer, int happened) {
    (void)events, (void)happened;
    connection_t *self = timer->data;
    int64_t now_ms = clock_steady_ms();
    if (self->state == CONNECTION_BUSY)
        return;
    if (now_ms < self->deadline_ms)
        arm_timer(self, now_ms);
    else
        connection_end_wait(self);
}

bool connection_is_throttled(const connection_t *self) {
    return self->awaited == &self->turn || self->executor == EXECUTOR_THROTTLED_VISIT;
}

static bool is_in_slow_queue(const connection_t *self) {
    return self->state == CONNECTION_QUEUED && connection_is_throttled(self);
}

/* Otherwise anyone who guesses passwords could make every stop last for the whole drain. */
static int64_t shortened_for_drain(const connection_t *self, int64_t deadline_ms) {
    if (self->state != CONNECTION_DELAYED && !is_in_slow_queue(self))
        return deadline_ms;
    const server_state_t *server = self->set->server;
    int64_t ends_ms = server->drain_ends_ms;
    return ends_ms ? MIN(deadline_ms, ends_ms - server->settings->drain_ms + DRAIN_THROTTLED_MS)
                   : deadline_ms;
}

void connection_hurry(connection_t *self, int64_t deadline_ms) {
    self->deadline_ms = shortened_for_drain(self, MIN(deadline_ms, self->deadline_ms));
    arm_timer(self, clock_steady_ms());
}

void connection_wait(connection_t *self, connection_state_t state, int64_t now_ms,
                     int64_t deadline_ms) {
    connection_set_t *set = self->set;
    self->state = state;
    self->since_ms = now_ms;
    self->deadline_ms = shortened_for_drain(self, deadline_ms);
    self->is_overdue = false;
    bool is_slow = state == CONNECTION_READING || is_in_slow_queue(self);
    move_to(self, state == CONNECTION_IDLE ? &set->idle : is_slow ? &set->reading : &set->others);
    arm_timer(self, self->since_ms);
    if (state == CONNECTION_QUEUED)
        metric_add(set->server->metrics, METRIC_HTTP_QUEUED, 1);
    if (!ignores_socket(state))
        connection_watch(self, state == CONNECTION_WRITING ? EV_WRITE : EV_READ);
    connection_count_bytes(self);
}

connection_t *connection_new(connection_set_t *set, int socket, address_t peer) {
    connection_t *self = memory_new(sizeof *self);
    self->set = set;
    self->peer = peer;
    self->permit.claim = self->turn.claim = (permit_claim_t){set->mailbox, .letter = self};
    ev_io_init(&self->watcher, on_socket, socket, EV_READ);
    ev_timer_init(&self->timer, on_timer, 0, 0);
    self->watcher.data = self->timer.data = self;
    set->count++;
    set->server->connections++;
    metric_add(set->server->metrics, METRIC_HTTP_CONNECTIONS, 1);
    return self;
}

void connection_close(connection_t *self) {
    connection_set_t *set = self->set;
    move_to(self, NULL);
    ev_io_stop(set->events, &self->watcher);
    ev_timer_stop(set->events, &self->timer);
    close(self->watcher.fd);
    buffer_free(&self->input);
    buffer_free(&self->output);
    connection_count_bytes(self);
    free(self);
    metric_add(set->server->metrics, METRIC_HTTP_CONNECTIONS, -1);
    set->count--;
    set->server->connections--;
}

static bool would_block(void) {
    return errno == EAGAIN || errno == EINTR;
}

size_t connection_receive(connection_t *self, size_t max_bytes) {
    if (self->input_start) {
        slice_t unread = connection_input(self);
        memmove(self->input.ptr, unread.ptr, unread.len);
        self->input.len = unread.len;
        self->input_start = 0;
    }
    /* Reads into the stack first, so that a client that trickles has a buffer only as large as its
     * bytes. */
    char arrived[16 * 1024];
    size_t total = 0;
    ssize_t len;
    do {
        len = recv(self->watcher.fd, arrived, sizeof arrived, 0);
        buffer_add(&self->input, slice_at(arrived, len > 0 ? (size_t)len : 0));
        total += len > 0 ? (size_t)len : 0;
    } while (len == sizeof arrived && total < max_bytes);
    self->is_lost |= len < 0 && !would_block();
    self->has_ended |= len == 0 || self->is_lost;
    return total;
}

static size_t send_some(connection_t *self, slice_t bytes) {
    /* The last reply waits for the close that follows it, so that both go in one packet. */
    int flags = MSG_NOSIGNAL | (self->must_close ? MSG_MORE : 0);
    ssize_t sent =
        bytes.len && !self->is_lost ? send(self->watcher.fd, bytes.ptr, bytes.len, flags) : 0;
    self->is_lost |= sent < 0 && !would_block();
    return self->is_lost ? bytes.len : sent > 0 ? (size_t)sent : 0;
}

void connection_send(connection_t *self, slice_t bytes) {
    if (self->output.ptr) {
        self->output_start +=
            send_some(self, slice_skip(buffer_slice(&self->output), self->output_start));
        /* What has been sent is dropped once it is most of the buffer. */
        if (self->output_start >= connection_unsent(self)) {
            buffer_t rest = {0};
            if (connection_unsent(self))
                buffer_add(&rest, slice_skip(buffer_slice(&self->output), self->output_start));
            buffer_free(&self->output);
            self->output = rest;
            self->output_start = 0;
        }
    }
    if (!self->output.ptr)
        bytes = slice_skip(bytes, send_some(self, bytes));
    if (bytes.len)
        buffer_add(&self->output, bytes);
}

void connection_count_bytes(connection_t *self) {
    int64_t bytes = (int64_t)(self->input.capacity + self->output.capacity);
    if (bytes == self->counted_bytes)
        return;
    self->set->server->held_bytes += bytes - self->counted_bytes;
    if (self->party_bytes)
        *self->party_bytes += bytes - self->counted_bytes;
    self->counted_bytes = bytes;
}

void connection_set_party(connection_t *self, slice_t party) {
    server_state_t *server = self->set->server;
    if (self->party_bytes)
        *self->party_bytes -= self->counted_bytes;
    self->party_bytes =
        &server->held_by_party[random_hash(party, 0) % COUNT_OF(server->held_by_party)];
    *self->party_bytes += self->counted_bytes;
}

bool connection_has_room(const connection_t *self) {
    return http_has_room_for_party(
        self->set->server, self->party_bytes ? *self->party_bytes - self->counted_bytes : 0);
}
