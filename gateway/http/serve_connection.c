#include "gateway/http/serve_connection.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "gateway/http/head.h"
#include "gateway/http/relay.h"
#include "gateway/http/reply.h"
#include "proto/base/clock.h"

enum {
    /* The most that one turn reads, so that the other connections get theirs. */
    READ_BYTES = 256 * 1024,
    /* A request of up to this size is held even when the server holds too much. */
    SMALL_REQUEST_BYTES = 4096,
    /* Closing on a client that is still sending resets the connection, and it may lose the reply.
     */
    LINGER_MS = 2000,
    /* Proxies commonly give up after twice this. */
    TURN_QUEUE_MS = 30000,
};

/* How far a request has got. */
typedef enum {
    PROGRESS_ANSWERED,
    PROGRESS_NEEDS_INPUT,
    PROGRESS_QUEUED,
    PROGRESS_DELAYED
} progress_t;

static server_state_t *server_of(const connection_t *self) {
    return self->set->server;
}

static status_t refuse_as_overloaded(const connection_t *self, request_t *request,
                                     const char *why) {
    metric_add(server_of(self)->metrics, METRIC_HTTP_SHED, 1);
    return problem_set(&request->problem, ST_BUSY, "%s; try again shortly", why);
}

/* An offender's large requests must not fill the memory that callers with a key need. */
static bool has_room_to_queue(const connection_t *self) {
    return !connection_is_throttled(self) || connection_input(self).len <= SMALL_REQUEST_BYTES ||
           http_has_room(server_of(self), HELD_FOR_KEYLESS_BODIES);
}

/* ST_BUSY once it has queued for too long; otherwise the request is deferred, unless it may go on.
 */
static status_t acquire(connection_t *self, request_t *request, connection_permit_t *permit,
                        permits_t *permits, slice_t party) {
    self->awaited = permit;
    bool may_queue =
        (self->last_state != CONNECTION_QUEUED || !self->is_overdue) && has_room_to_queue(self);
    permit_outcome_t outcome = may_queue ? permits_queue(permits, &permit->claim, party)
                               : permits_try(permits, &permit->claim, party) ? PERMIT_TAKEN
                                                                             : PERMIT_REFUSED;
    permit->is_held = outcome == PERMIT_TAKEN;
    request->is_deferred = outcome == PERMIT_QUEUED;
    if (outcome == PERMIT_REFUSED && !connection_is_throttled(self))
        return refuse_as_overloaded(self, request, "too many requests are waiting");
    return permit->is_held ? ST_OK : ST_BUSY;
}

static void release(connection_permit_t *permit) {
    if (permit->is_held)
        permit_give_back(&permit->claim);
    permit->is_held = false;
}

static status_t admit(request_t *request, executor_t executor) {
    connection_t *self = request->channel;
    if (self->permit.is_held && self->executor >= executor)
        return ST_OK;
    release(&self->permit);
    self->executor = executor;
    return acquire(self, request, &self->permit, &server_of(self)->permits[executor],
                   request->party);
}

static status_t take_turn(request_t *request, slice_t subject) {
    connection_t *self = request->channel;
    return self->turn.is_held
               ? ST_OK
               : acquire(self, request, &self->turn, &server_of(self)->turns, subject);
}

static void find_party(connection_t *self, request_t *request) {
    const http_handlers_t *handlers = &server_of(self)->handlers;
    request->party = handlers->find_party(handlers->context, request);
    connection_set_party(self, request->party);
}

/* Finding the party checks the request's key, which a create is spared while there is much room. */
static status_t admit_as_planned(connection_t *self, request_t *request, executor_t executor) {
    server_state_t *server = server_of(self);
    if (executor == EXECUTOR_VISIT)
        return ST_OK;
    if (!self->permit.is_held &&
        (executor != EXECUTOR_CREATE || !permits_are_plentiful(&server->permits[executor])))
        find_party(self, request);
    return admit(request, executor);
}

static bool peer_is_gone(request_t *request) {
    const connection_t *self = request->channel;
    struct pollfd end = {self->watcher.fd, POLLRDHUP, 0};
    return self->last_state == CONNECTION_QUEUED && poll(&end, 1, 0) > 0;
}

static bool wants_to_close(const request_t *request) {
    return http_wants_to_close(server_of(request->channel));
}

static const transport_t transport = {.peer_is_gone = peer_is_gone,
                                      .admit = admit,
                                      .take_turn = take_turn,
                                      .wants_to_close = wants_to_close};

/* Sends what the request has in its output, and makes ready for the next one. */
static progress_t conclude(connection_t *self, const request_t *request) {
    release(&self->permit);
    self->must_close = request->must_close;
    self->has_begun_body = self->is_overdue = false;
    self->last_state = CONNECTION_IDLE;
    if (request->reply_delay_ms) {
        buffer_add(&self->output, buffer_slice(&request->output));
        return PROGRESS_DELAYED;
    }
    release(&self->turn);
    connection_send(self, buffer_slice(&request->output));
    return PROGRESS_ANSWERED;
}

/* For a request that has not been read to its end, after which nothing more can be. */
static progress_t refuse(connection_t *self, request_t *request) {
    request->must_close = true;
    if (!request->status_sent)
        reply_problem(request);
    http_count_reply(server_of(self), request);
    self->must_linger = !self->is_evicted;
    return conclude(self, request);
}

static bool has_room_for_more(const connection_t *self, bool has_head) {
    if (has_head && self->has_key)
        return connection_has_room(self);
    return http_has_room(server_of(self), has_head ? HELD_FOR_KEYLESS_BODIES : HELD_FOR_HEADS);
}

/* Waits for the rest of an incomplete request. */
static progress_t await_input(connection_t *self, request_t *request, bool has_head) {
    if (self->is_evicted) {
        refuse_as_overloaded(self, request,
                             "the server is full, and this request is arriving slowly");
    } else if (self->is_overdue) {
        metric_add(server_of(self)->metrics, METRIC_HTTP_CUT_OFF, 1);
        http_refuse_as_late(server_of(self), request, has_head ? "body" : "request's headers");
    } else if (self->has_ended && has_head) {
        body_refuse(request);
    } else if (self->has_ended) {
        problem_set(&request->problem, ST_BAD_REQUEST,
                    "the request's headers did not arrive whole");
    } else if (connection_input(self).len > SMALL_REQUEST_BYTES &&
               !has_room_for_more(self, has_head)) {
        refuse_as_overloaded(self, request, "too many large requests are arriving at once");
    } else {
        return PROGRESS_NEEDS_INPUT;
    }
    return refuse(self, request);
}

/* Decodes in place what has arrived of the body, so that it follows the head. */
static void gather_body(connection_t *self, size_t head_bytes) {
    char *end = self->input.ptr + self->input_start + head_bytes + self->body_bytes;
    slice_t rest = slice_skip(connection_input(self), head_bytes + self->body_bytes);
    for (slice_t piece; (piece = body_decode(&self->body, &rest)).len; end += piece.len) {
        if (piece.ptr != end)
            memmove(end, piece.ptr, piece.len);
        self->body_bytes += piece.len;
    }
    if (rest.len && rest.ptr != end)
        memmove(end, rest.ptr, rest.len);
    self->input.len = (size_t)(end + rest.len - self->input.ptr);
}

/* The first time that a request is seen without all of its body. */
static progress_t invite_body(connection_t *self, request_t *request) {
    const http_handlers_t *handlers = &server_of(self)->handlers;
    self->has_key = handlers->check_head(handlers->context, request);
    if (request->status_sent)
        return refuse(self, request);
    if (self->has_key)
        find_party(self, request);
    if (request->expects_continue)
        connection_send(self, SLICE(REPLY_CONTINUE));
    /* The body gets a deadline of its own. */
    self->last_state = CONNECTION_IDLE;
    self->is_overdue = false;
    return await_input(self, request, true);
}

static progress_t dispatch(connection_t *self, request_t *request, route_plan_t plan,
                           size_t request_bytes) {
    server_state_t *server = server_of(self);
    request->has_successor = slice_trim(slice_skip(connection_input(self), request_bytes)).len &&
                             !plan.streams_body && !http_drain_is_over(server);
    status_t status = admit_as_planned(self, request, plan.executor);
    if (status == ST_OK && plan.executor < EXECUTOR_WORKER) {
        http_serve(server, request);
        metric_add(server->metrics, METRIC_HTTP_IN_LOOP, !request->is_deferred);
    }
    if (request->is_deferred)
        return PROGRESS_QUEUED;
    self->input_start += request_bytes;
    if (status == ST_OK && plan.executor >= EXECUTOR_WORKER)
        status = relay_request(self, request, plan.streams_body && request->has_unread_body);
    if (status != ST_OK) {
        reply_problem(request);
        http_count_reply(server, request);
    }
    self->must_linger = request->has_unread_body;
    return conclude(self, request);
}

static progress_t serve_with_body(connection_t *self, request_t *request, route_plan_t plan,
                                  size_t head_bytes) {
    const http_handlers_t *handlers = &server_of(self)->handlers;
    bool is_new = !self->has_begun_body;
    if (is_new) {
        self->has_begun_body = true;
        self->body = body_decoder_for(request->body_length);
        self->body_bytes = 0;
    }
    request->has_unread_body = true;
    if (plan.streams_body)
        return dispatch(self, request, plan, head_bytes);
    gather_body(self, head_bytes);
    request->is_body_too_large = request->body_length > (int64_t)plan.max_body_bytes ||
                                 self->body_bytes > plan.max_body_bytes;
    /* The handler refuses it, unless it has no use for the body. */
    if (request->is_body_too_large)
        return dispatch(self, request, plan, head_bytes);
    if (body_is_malformed(&self->body)) {
        body_refuse(request);
        return refuse(self, request);
    }
    if (!body_has_ended(&self->body))
        return is_new ? invite_body(self, request) : await_input(self, request, true);
    request->has_unread_body = false;
    request->held_body =
        slice_head(slice_skip(connection_input(self), head_bytes), self->body_bytes);
    return dispatch(self, request, handlers->plan(handlers->context, request),
                    head_bytes + self->body_bytes);
}

static progress_t serve_next(connection_t *self, request_t *request) {
    const http_handlers_t *handlers = &server_of(self)->handlers;
    request_clear(request);
    request->transport = &transport;
    request->channel = self;
    request->peer = self->peer;
    request->is_on_metrics_port = self->is_on_metrics_port;
    request->now_ms = clock_wall_ms();
    size_t head_bytes;
    if (head_parse(connection_input(self), request, &head_bytes) != ST_OK)
        return refuse(self, request);
    /* Empty lines after a body do not begin a request. */
    if (!head_bytes && slice_starts_with(connection_input(self), SLICE("\r\n"))) {
        self->input_start += 2;
        return PROGRESS_ANSWERED;
    }
    if (!head_bytes)
        return await_input(self, request, false);
    route_plan_t plan = handlers->plan(handlers->context, request);
    return request->body_length ? serve_with_body(self, request, plan, head_bytes)
                                : dispatch(self, request, plan, head_bytes);
}

static progress_t serve_all(connection_t *self, request_t *request) {
    progress_t progress = PROGRESS_ANSWERED;
    if (self->last_state != CONNECTION_QUEUED && !self->has_ended && !self->must_close &&
        self->last_state != CONNECTION_WRITING)
        connection_receive(self, self->has_begun_body ? READ_BYTES : 0);
    /* A request came just as the connection was to end for being idle. */
    if (self->last_state == CONNECTION_IDLE && connection_input(self).len)
        self->is_overdue = self->is_evicted = false;
    while (progress == PROGRESS_ANSWERED && connection_input(self).len && !self->must_close &&
           !self->is_lost && !connection_unsent(self))
        progress = serve_next(self, request);
    return progress;
}

static int64_t queue_time_ms(const connection_t *self) {
    const settings_t *settings = server_of(self)->settings;
    if (self->awaited == &self->turn)
        return TURN_QUEUE_MS;
    return self->executor == EXECUTOR_VISIT || self->executor == EXECUTOR_CREATE
               ? settings->actor_timeout_ms
               : settings->http_timeout_ms;
}

static void wait_for(connection_t *self, connection_state_t state, int64_t duration_ms) {
    /* Reading a request and lingering each have a total time, however the bytes trickle in. */
    bool goes_on =
        state == self->last_state && (state == CONNECTION_READING || state == CONNECTION_LINGERING);
    int64_t now_ms = clock_steady_ms(), since_ms = self->since_ms;
    int64_t deadline_ms = goes_on ? self->deadline_ms : now_ms + duration_ms;
    connection_wait(self, state, now_ms, http_within_drain(server_of(self), deadline_ms));
    self->since_ms = goes_on ? since_ms : self->since_ms;
}

static void close_gently(connection_t *self) {
    bool may_send_more = self->must_linger || connection_input(self).len;
    if (!may_send_more || self->has_ended || self->is_evicted) {
        connection_close(self);
        return;
    }
    shutdown(self->watcher.fd, SHUT_WR);
    buffer_free(&self->input);
    self->input_start = 0;
    wait_for(self, CONNECTION_LINGERING, LINGER_MS);
}

static void decide_what_is_next(connection_t *self, progress_t progress, const request_t *last) {
    const server_state_t *server = server_of(self);
    if (progress == PROGRESS_QUEUED) {
        wait_for(self, CONNECTION_QUEUED, queue_time_ms(self));
    } else if (progress == PROGRESS_DELAYED) {
        wait_for(self, CONNECTION_DELAYED, last->reply_delay_ms);
    } else if (self->is_lost || self->is_overdue) {
        metric_add(server->metrics, METRIC_HTTP_CUT_OFF, self->is_overdue);
        connection_close(self);
    } else if (connection_unsent(self)) {
        wait_for(self, CONNECTION_WRITING, server->settings->http_timeout_ms);
    } else if (self->must_close || self->has_ended) {
        close_gently(self);
    } else if (progress == PROGRESS_NEEDS_INPUT) {
        wait_for(self, CONNECTION_READING, server->settings->http_timeout_ms);
    } else {
        wait_for(self, CONNECTION_IDLE,
                 server->drain_ends_ms ? DRAIN_IDLE_MS : server->settings->idle_timeout_ms);
    }
}

static void linger(connection_t *self) {
    connection_receive(self, READ_BYTES);
    buffer_free(&self->input);
    if (self->has_ended || self->is_overdue)
        connection_close(self);
    else
        wait_for(self, CONNECTION_LINGERING, LINGER_MS);
}

/* An idle connection has no buffer. It borrows the fiber's, and keeps only what is left unread. */
static void return_input(connection_t *self, fiber_buffers_t *memory) {
    buffer_t rest = {0};
    if (connection_input(self).len)
        buffer_add(&rest, connection_input(self));
    memory->input = self->input;
    buffer_clear(&memory->input);
    self->input = rest;
    self->input_start = 0;
}

void serve_connection(connection_t *self, fiber_buffers_t *memory) {
    if (self->last_state == CONNECTION_LINGERING) {
        linger(self);
        return;
    }
    if (self->last_state == CONNECTION_DELAYED) {
        release(&self->turn);
        self->last_state = CONNECTION_WRITING;
        self->is_overdue = false;
    }
    bool borrows = !self->input.ptr;
    if (borrows)
        self->input = memory->input;
    size_t unsent = connection_unsent(self);
    connection_send(self, SLICE(""));
    /* The kernel reports room only when there is much of it, so a slow reader seems overdue. */
    self->is_overdue &= connection_unsent(self) == unsent || http_drain_is_over(server_of(self));
    progress_t progress = serve_all(self, &memory->request);
    release(&self->permit);
    if (progress != PROGRESS_QUEUED && progress != PROGRESS_DELAYED)
        release(&self->turn);
    if (borrows) {
        return_input(self, memory);
    } else if (!connection_input(self).len) {
        buffer_free(&self->input);
        self->input_start = 0;
    }
    decide_what_is_next(self, progress, &memory->request);
}

void fiber_buffers_free(fiber_buffers_t *memory) {
    request_free(&memory->request);
    buffer_free(&memory->input);
    free(memory);
}
