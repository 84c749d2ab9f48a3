#include "gateway/http/relay.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "gateway/http/reply.h"
#include "gateway/http/workers.h"
#include "proto/base/clock.h"

enum {
    /* At most this much of a stream waits here in either direction. */
    WINDOW_BYTES = 64 * 1024,
    /* An upload must bring this much within each --http-timeout-ms. */
    PIECE_BYTES = 16 * 1024,
};

typedef struct {
    connection_t *client;
    request_t *request;
    server_state_t *server;
    worker_channel_t *channel;
    ev_io watcher;

    buffer_t to_worker;
    size_t sent;
    bool is_uploading;  /* more of the body is to come from the client */
    bool is_cut_off;    /* it will not come, which the worker learns from the end of its input */
    size_t piece_bytes; /* that have come since the deadline last moved */
    int64_t upload_due_ms, reply_due_ms;

    buffer_t reply_head;
    bool has_head, ends_with_channel, has_whole_reply, has_channel_ended;
    body_decoder_t reply_body;
} relay_t;

static int64_t next_deadline(const relay_t *self) {
    return clock_steady_ms() + self->server->settings->http_timeout_ms;
}

static bool is_past(const relay_t *self, int64_t due_ms) {
    return clock_steady_ms() >= http_within_drain(self->server, due_ms);
}

static void cut_upload_off(relay_t *self, unsigned cause) {
    self->channel->client_state |= cause;
    self->is_uploading = false;
    self->is_cut_off = true;
}

/* The worker gets the body framed anew, whatever chunks the client sent. */
static void take_upload(relay_t *self) {
    connection_t *client = self->client;
    if (!connection_input(client).len)
        self->piece_bytes += connection_receive(client, WINDOW_BYTES);
    slice_t input = connection_input(client);
    for (slice_t piece; (piece = body_decode(&client->body, &input)).len;) {
        if (client->body.is_chunked)
            buffer_printf(&self->to_worker, "%zx\r\n", piece.len);
        buffer_add(&self->to_worker, piece);
        buffer_add(&self->to_worker, client->body.is_chunked ? SLICE("\r\n") : SLICE(""));
    }
    client->input_start = client->input.len - input.len;
    if (body_has_ended(&client->body)) {
        buffer_add(&self->to_worker, client->body.is_chunked ? SLICE("0\r\n\r\n") : SLICE(""));
        self->is_uploading = false;
    } else if (body_is_malformed(&client->body) || client->has_ended || client->is_lost) {
        cut_upload_off(self, CLIENT_HAS_ENDED);
    } else if (is_past(self,
                       self->piece_bytes < PIECE_BYTES ? self->upload_due_ms : FIBER_FOREVER)) {
        metric_add(self->server->metrics, METRIC_HTTP_CUT_OFF, 1);
        cut_upload_off(self, CLIENT_IS_TOO_SLOW);
    }
}

static void feed_worker(relay_t *self) {
    bool was_behind = self->to_worker.len > 0;
    if (self->is_uploading && !was_behind)
        take_upload(self);
    /* Time spent waiting for the worker does not count against the client's deadline. */
    if (was_behind || self->piece_bytes >= PIECE_BYTES) {
        self->upload_due_ms = next_deadline(self);
        self->piece_bytes = 0;
    }
    slice_t unsent = slice_skip(buffer_slice(&self->to_worker), self->sent);
    ssize_t sent =
        unsent.len ? send(self->channel->socket, unsent.ptr, unsent.len, MSG_NOSIGNAL) : 0;
    self->sent += sent > 0 ? (size_t)sent : 0;
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
        cut_upload_off(self, 0);
    else if (self->sent < self->to_worker.len)
        return;
    self->to_worker.len = self->sent = 0;
    if (self->is_cut_off)
        shutdown(self->channel->socket, SHUT_WR);
}

/* The head is one that reply.c wrote, so its spelling is known. */
static void read_reply_head(relay_t *self, slice_t head) {
    const slice_t length_name = SLICE("Content-Length: ");
    bool has_body = !self->request->is_head && !slice_starts_with(head, SLICE("HTTP/1.1 204")) &&
                    !slice_starts_with(head, SLICE("HTTP/1.1 304"));
    self->has_head = true;
    self->ends_with_channel = has_body;
    while (head.len) {
        slice_t line = slice_trim(slice_cut(&head, '\n'));
        uint64_t length = 0;
        bool is_chunked = slice_is(line, "Transfer-Encoding: chunked");
        self->request->must_close |= slice_is(line, "Connection: close");
        if (has_body &&
            (is_chunked || (slice_starts_with(line, length_name) &&
                            slice_to_u64(slice_skip(line, length_name.len), &length)))) {
            self->reply_body = body_decoder_for(is_chunked ? BODY_IS_CHUNKED : (int64_t)length);
            self->ends_with_channel = false;
        }
    }
}

/* Finds out where the reply ends. Its bytes go to the client as they are. */
static void follow_reply(relay_t *self, slice_t bytes) {
    if (!self->has_head) {
        buffer_add(&self->reply_head, bytes);
        bytes = buffer_slice(&self->reply_head);
        if (slice_starts_with(bytes, SLICE(REPLY_CONTINUE)))
            bytes = slice_skip(bytes, strlen(REPLY_CONTINUE));
        const char *end = memmem(bytes.ptr, bytes.len, "\r\n\r\n", 4);
        if (!end)
            return;
        size_t len = (size_t)(end + 4 - bytes.ptr);
        read_reply_head(self, slice_head(bytes, len));
        bytes = slice_skip(bytes, len);
    }
    while (body_decode(&self->reply_body, &bytes).len)
        continue;
    self->has_whole_reply = !self->ends_with_channel && body_has_ended(&self->reply_body);
}

/* A reply of a known length is taken whole, so that a slow client does not hold the worker. */
static bool has_room_for_reply(const relay_t *self) {
    return connection_unsent(self->client) < WINDOW_BYTES ||
           (!self->ends_with_channel && !self->reply_body.is_chunked &&
            connection_has_room(self->client));
}

static void feed_client(relay_t *self) {
    connection_t *client = self->client;
    size_t unsent = connection_unsent(client);
    connection_send(client, SLICE(""));
    if (!unsent || connection_unsent(client) < unsent)
        self->reply_due_ms = next_deadline(self);
    if (unsent && is_past(self, self->reply_due_ms)) {
        metric_add(self->server->metrics, METRIC_HTTP_CUT_OFF, 1);
        client->is_lost = true;
        connection_send(client, SLICE(""));
    }
    char bytes[PIECE_BYTES];
    ssize_t len = sizeof bytes;
    for (size_t total = 0; len == sizeof bytes && total < WINDOW_BYTES &&
                           has_room_for_reply(self) && !self->has_whole_reply;
         total += sizeof bytes) {
        len = recv(self->channel->socket, bytes, sizeof bytes, 0);
        self->has_channel_ended = len == 0 || (len < 0 && errno != EAGAIN && errno != EINTR);
        if (len <= 0)
            break;
        follow_reply(self, slice_at(bytes, (size_t)len));
        connection_send(client, slice_at(bytes, (size_t)len));
    }
    connection_count_bytes(client);
}

static bool has_next_request(const relay_t *self) {
    return !self->is_uploading && connection_input(self->client).len;
}

/* A client that has closed only its own side may still be waiting for the reply. */
static void look_after_client(relay_t *self) {
    connection_t *client = self->client;
    if (!self->is_uploading && !client->has_ended && !connection_input(client).len)
        connection_receive(client, 0);
    /* Once the next request has begun the socket is no longer read, so a close cannot be seen. */
    struct pollfd end = {client->watcher.fd, POLLRDHUP, 0};
    bool has_ended = client->has_ended || (has_next_request(self) && poll(&end, 1, 0) > 0);
    self->channel->client_state |=
        (has_ended ? CLIENT_HAS_ENDED : 0) | (client->is_lost ? CLIENT_IS_LOST : 0);
}

static void on_channel(struct ev_loop *events, ev_io *watcher, int happened) {
    (void)events, (void)happened;
    fiber_resume(watcher->data);
}

static void await_event(relay_t *self) {
    connection_t *client = self->client;
    struct ev_loop *events = client->set->events;
    bool has_upload_waiting = self->is_uploading && connection_input(client).len;
    bool awaits_upload = self->is_uploading && !self->to_worker.len && !has_upload_waiting;
    bool awaits_end = !self->is_uploading && !client->has_ended && !connection_input(client).len;
    int channel_events = (has_room_for_reply(self) ? EV_READ : 0) |
                         (self->to_worker.len || has_upload_waiting ? EV_WRITE : 0);
    int64_t due_ms = awaits_upload ? self->upload_due_ms : FIBER_FOREVER;
    if (connection_unsent(client) && self->reply_due_ms < due_ms)
        due_ms = self->reply_due_ms;
    connection_watch(client, (awaits_upload || awaits_end ? EV_READ : 0) |
                                 (connection_unsent(client) ? EV_WRITE : 0));
    ev_io_modify(&self->watcher, channel_events);
    if (channel_events)
        ev_io_start(events, &self->watcher);
    client->watching_fiber = fiber_current();
    /* Nothing tells a fiber that a drain has begun, or that a client that is not watched has left,
     * so it looks now and then. */
    int64_t look_ms = clock_steady_ms() + SECOND_MS;
    if (due_ms != FIBER_FOREVER)
        due_ms = http_within_drain(self->server, due_ms < look_ms ? due_ms : look_ms);
    else if (has_next_request(self))
        due_ms = look_ms;
    fiber_suspend(due_ms);
    client->watching_fiber = NULL;
    ev_io_stop(events, &self->watcher);
}

static void run(relay_t *self) {
    self->upload_due_ms = self->reply_due_ms = next_deadline(self);
    ev_io_init(&self->watcher, on_channel, self->channel->socket, 0);
    self->watcher.data = fiber_current();
    for (;;) {
        feed_worker(self);
        await_event(self);
        feed_client(self);
        if (self->has_whole_reply || self->has_channel_ended)
            return;
        look_after_client(self);
    }
}

status_t relay_request(connection_t *connection, request_t *request, bool streams_body) {
    server_state_t *server = connection->set->server;
    relay_t self = {connection, request, server, workers_take_channel(server->workers),
                    .is_uploading = streams_body};
    if (!self.channel)
        return problem_set(&request->problem, ST_BUSY,
                           "no worker can be reached at the moment; try again shortly");
    workers_write_request(server->workers, self.channel, request, streams_body, &self.to_worker);
    run(&self);
    workers_give_back(server->workers, self.channel,
                      self.has_whole_reply && !streams_body && !self.to_worker.len &&
                          !self.is_cut_off);
    bool has_replied =
        self.reply_head.len > 0 && !slice_is(buffer_slice(&self.reply_head), REPLY_CONTINUE);
    buffer_free(&self.to_worker);
    buffer_free(&self.reply_head);
    request->has_unread_body &= !streams_body || !body_has_ended(&connection->body);
    request->must_close |= !self.has_whole_reply || request->has_unread_body;
    return has_replied ? ST_OK
                       : problem_set(&request->problem, ST_UNAVAILABLE,
                                     "the worker ended without a reply; the request may or may not "
                                     "have been carried out");
}
