#include "gateway/http/server.h"

#include <civetweb.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "gateway/http/lending.h"
#include "gateway/http/reply.h"
#include "gateway/http/reserve.h"
#include "gateway/http/sockets.h"
#include "proto/base/clock.h"
#include "proto/base/worker.h"
#include "proto/client/endpoint.h"

enum { WORKER_THREAD = 1, DEFER_ACCEPT_S = 30 };

struct http_server {
    struct mg_context *civetweb;
    connections_t *connections;
    reserve_t *reserve;
    metrics_t *metrics;
    lanes_t *lanes;
    http_handler_fn *handler;
    lane_handler_fn *quick_handler;
    int64_t timeout_ms;
    void *context;
    ports_t ports;
    atomic_bool has_started;
    char start_error[200];
};

typedef struct {
    request_t request;
    lending_t lending;
} worker_state_t;

static worker_state_t *state_of(const struct mg_connection *wire) {
    return mg_get_thread_pointer(wire);
}

static http_server_t *server_of(const struct mg_connection *wire) {
    return mg_get_user_data(mg_get_context(wire));
}

static void *start_thread(const struct mg_context *civetweb, int kind) {
    if (kind != WORKER_THREAD)
        return NULL;
    http_server_t *self = mg_get_user_data(civetweb);
    worker_state_t *state = memory_new(sizeof *state);
    state->request.connection = connections_claim(self->connections);
    reserve_rest(self->reserve);
    return state;
}

static void end_thread(const struct mg_context *civetweb, int kind, void *pointer) {
    (void)civetweb;
    worker_state_t *state = pointer;
    if (kind != WORKER_THREAD)
        return;
    request_free(&state->request);
    free(state);
}

static int open_connection(const struct mg_connection *wire, void **data) {
    (void)data;
    reserve_note_busy(server_of(wire)->reserve);
    state_of(wire)->lending = (lending_t){0};
    connection_opened(state_of(wire)->request.connection);
    return 0;
}

static void close_connection(const struct mg_connection *wire) {
    connection_closing(state_of(wire)->request.connection);
}

static void rest(const struct mg_connection *wire) {
    reserve_rest(server_of(wire)->reserve);
}

static void count_reply(http_server_t *self, int status) {
    if (status >= 200)
        metric_add(self->metrics, METRIC_HTTP_2XX + (status / 100 - 2), 1);
}

/* Always claims the request, so that civetweb's CORS, WebSocket and file handling never run. */
static int serve(struct mg_connection *wire) {
    http_server_t *self = server_of(wire);
    request_t *request = &state_of(wire)->request;
    int64_t started_us = clock_steady_us();
    const struct mg_request_info *info = mg_get_request_info(wire);
    connection_serve(request->connection, info->remote_addr, (unsigned)info->remote_port,
                     (unsigned)info->server_port, started_us / 1000);
    request->is_on_metrics_port = (unsigned)info->server_port == self->ports.metrics;
    metric_t histogram = METRIC_API_SECONDS;
    if (request_begin(request, wire) == ST_OK)
        histogram = self->handler(request, self->context);
    else
        reply_problem(request);
    int64_t ended_us = clock_steady_us();
    metric_observe(self->metrics, histogram, ended_us - started_us);
    count_reply(self, request->status_sent);
    request_end(request);
    connection_await_request(request->connection, ended_us / 1000);
    if (!request->must_close)
        lending_follow(&state_of(wire)->lending, self->lanes, request, self->timeout_ms);
    return 1;
}

static lane_outcome_t serve_in_lane(request_t *request, outbox_t *outbox, void *context) {
    http_server_t *self = context;
    if (!request->suspended)
        request->started_us = clock_steady_us();
    lane_outcome_t outcome = self->quick_handler(request, outbox, self->context);
    if (outcome != REQUEST_ANSWERED) {
        /* It is not idle, however long a shard takes. */
        connection_resume(request->connection);
        return outcome;
    }
    int64_t ended_us = clock_steady_us();
    metric_observe(self->metrics,
                   request->body_length ? METRIC_API_SECONDS : METRIC_REDIRECT_SECONDS,
                   ended_us - request->started_us);
    metric_add(self->metrics, METRIC_HTTP_IN_LANES, outbox != NULL);
    count_reply(self, request->status_sent);
    connection_await_request(request->connection, ended_us / 1000);
    return outcome;
}

/* What civetweb itself could not parse. */
static int refuse(struct mg_connection *wire, int status, const char *message) {
    (void)status;
    request_t *request = &state_of(wire)->request;
    request->wire = wire;
    request->is_head = false;
    request->must_close = true;
    request->now_ms = clock_wall_ms();
    problem_set(&request->problem, ST_BAD_REQUEST,
                "the request is not valid HTTP/1.1 (%.60s). The request line and headers must be "
                "whole, in time, at most 16 KiB, and the target percent-encoded",
                message);
    reply_problem(request);
    count_reply(server_of(wire), request->status_sent);
    request_end(request);
    return 0;
}

/* Once running, civetweb's messages are about single connections and may name their addresses. */
static int keep_start_error(const struct mg_connection *wire, const char *message) {
    http_server_t *self = server_of(wire);
    if (!self->has_started && !self->start_error[0])
        snprintf(self->start_error, sizeof self->start_error, "%s", message);
    return 1;
}

static void tune_listener(const socket_info_t *socket, void *context) {
    int seconds = DEFER_ACCEPT_S, on = 1;
    (void)context;
    if (!socket->is_listening)
        return;
    /* Browsers open connections in advance. The kernel holds them until they send something. */
    setsockopt(socket->descriptor, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
    /* Connections inherit this, which saves civetweb a call for each. */
    setsockopt(socket->descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

static void stop_accepting(const socket_info_t *socket, void *context) {
    (void)context;
    if (socket->is_listening)
        shutdown(socket->descriptor, SHUT_RD);
}

status_t listen_address_parse(const char *flag, const char *text, listen_address_t *parsed,
                              problem_t *problem) {
    if (strchr(text, '['))
        return problem_set(problem, ST_BAD_REQUEST,
                           "%s takes an IPv4 address; serve IPv6 through a reverse proxy", flag);
    char written[ENDPOINT_MAX_BYTES];
    const char *implied = text[0] == ':' ? "0.0.0.0" : strchr(text, ':') ? "" : "127.0.0.1:";
    snprintf(written, sizeof written, "tcp://%s%s", implied, text);
    endpoint_t named, numeric;
    if (endpoint_parse(slice_of(written), &named, problem) != ST_OK || !endpoint_port(&named))
        return problem_set(
            problem, ST_BAD_REQUEST,
            "%s must be HOST:PORT with a port from 1 to 65535, such as 127.0.0.1:8080, not \"%s\"",
            flag, text);
    if (endpoint_resolve(&named, &numeric, problem) != ST_OK)
        return problem_set(problem, ST_BAD_REQUEST, "%s: %s", flag, problem->detail);
    snprintf(parsed->address, sizeof parsed->address, "%.*s", SLICE_ARG(endpoint_host(&numeric)));
    parsed->port = endpoint_port(&numeric);
    return ST_OK;
}

static status_t start_civetweb(http_server_t *self, const settings_t *settings, arena_t *arena,
                               problem_t *problem) {
    listen_address_t address = {0};
    TRY(listen_address_parse("--listen", settings->listen, &address, problem));
    self->ports.main = address.port;
    const char *ports = arena_printf(arena, "%s:%u", address.address, address.port).ptr;
    if (settings->metrics_listen[0]) {
        TRY(listen_address_parse("--metrics-listen", settings->metrics_listen, &address, problem));
        if (address.port == self->ports.main)
            return problem_set(problem, ST_BAD_REQUEST,
                               "--metrics-listen needs another port than --listen");
        self->ports.metrics = address.port;
        ports = arena_printf(arena, "%s,%s:%u", ports, address.address, address.port).ptr;
    }
    const char *timeout = arena_printf(arena, "%d", (int)settings->http_timeout_ms).ptr;
    /* clang-format off */
    const char *options[] = {
        "listening_ports", ports,
        "num_threads", arena_printf(arena, "%d", (int)settings->workers).ptr,
        "listen_backlog", "4096",
        "request_timeout_ms", timeout,
        "keep_alive_timeout_ms", timeout,
        "enable_keep_alive", "yes",
        "decode_url", "no",
        "enable_auth_domain_check", "no",
        NULL};
    /* clang-format on */
    struct mg_callbacks callbacks = {.begin_request = serve,
                                     .http_error = refuse,
                                     .log_message = keep_start_error,
                                     .init_thread = start_thread,
                                     .exit_thread = end_thread,
                                     .init_connection = open_connection,
                                     .connection_close = close_connection,
                                     .connection_closed = rest};
    self->connections = connections_start(self->ports, (size_t)settings->workers,
                                          settings->http_timeout_ms, self->metrics);
    self->reserve = reserve_new(worker_core_count() + 1);
    self->civetweb = mg_start(&callbacks, self, options);
    if (!self->civetweb)
        return problem_set(
            problem, ST_UNAVAILABLE,
            "cannot listen on %s (%s). Stop whatever is using the port, or choose another --listen",
            ports, self->start_error);
    self->has_started = true;
    sockets_visit(self->ports, tune_listener, NULL);
    return ST_OK;
}

http_server_t *http_server_start(const settings_t *settings, metrics_t *metrics,
                                 http_handler_fn *handler, lane_handler_fn *quick_handler,
                                 void *context, backlog_t *backlog, problem_t *problem) {
    http_server_t *self = memory_new(sizeof *self);
    self->metrics = metrics;
    self->handler = handler;
    self->context = context;
    self->quick_handler = quick_handler;
    self->timeout_ms = settings->http_timeout_ms;
    self->lanes = lanes_start(serve_in_lane, self, backlog);
    mg_init_library(0);
    arena_t arena = {0};
    if (start_civetweb(self, settings, &arena, problem) != ST_OK)
        http_server_stop(&self);
    arena_free(&arena);
    return self;
}

void http_server_stop(http_server_t **self_p) {
    http_server_t *self = *self_p;
    if (!self)
        return;
    if (self->civetweb) {
        /* mg_stop would cut replies short. */
        connections_drain(self->connections);
        sockets_visit(self->ports, stop_accepting, NULL);
        connections_await_closed(self->connections);
        reserve_disband(self->reserve);
        mg_stop(self->civetweb);
    }
    mg_exit_library();
    reserve_destroy(&self->reserve);
    lanes_stop(&self->lanes);
    connections_stop(&self->connections);
    free(self);
    *self_p = NULL;
}
