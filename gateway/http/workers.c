#include "gateway/http/workers.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/http/body.h"
#include "gateway/http/head.h"
#include "gateway/http/reply.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"

/* Its value is the secret, the channel's number, the flags below, the client's address and the
 * host.
 */
#define RELAY_HEADER "Shortwire-Relay"

enum {
    IS_HTTP_1_1 = 1,
    MUST_CLOSE = 2,
    IS_ON_METRICS_PORT = 4,
    IS_BODY_TOO_LARGE = 8,
    STREAMS_BODY = 16,
    EXPECTS_CONTINUE = 32,
    HAS_SUCCESSOR = 64,
};

enum { WORKER_THREAD = 1, SECRET_BYTES = 16, READ_BYTES = 16 * 1024 };

/* The loops keep every deadline. civetweb's are longer, so that it never ends a connection first.
 */
#define CHANNEL_IDLE_MS HOUR_MS

struct workers {
    server_state_t *server;
    struct mg_context *civetweb;
    struct sockaddr_in address, source;
    char secret[2 * SECRET_BYTES + 1];
    atomic_bool has_started;
    char start_error[200];
    thread_t *waker;

    pthread_mutex_t mutex;
    worker_channel_t *free_channels;
    worker_channel_t channels[];
};

/* What one of civetweb's threads keeps. */
typedef struct {
    request_t request;
    workers_t *workers;
    struct mg_connection *wire;
    worker_channel_t *channel;
} worker_t;

static status_t read_body(request_t *request, piece_fn *take, void *context) {
    const worker_t *self = request->channel;
    if (request->expects_continue)
        mg_write(self->wire, REPLY_CONTINUE, strlen(REPLY_CONTINUE));
    request->expects_continue = false;
    char *piece = buffer_reserve(&request->output, READ_BYTES);
    int64_t total = 0;
    int got;
    for (; (got = mg_read(self->wire, piece, READ_BYTES)) > 0; total += got)
        TRY(take(context, slice_at(piece, (size_t)got)));
    if (request->body_length == BODY_IS_CHUNKED ? got < 0 : total != request->body_length)
        return self->channel->client_state & CLIENT_IS_TOO_SLOW
                   ? http_refuse_as_late(self->workers->server, request, "body")
                   : body_refuse(request);
    request->has_unread_body = false;
    return ST_OK;
}

static bool flush(request_t *request) {
    const worker_t *self = request->channel;
    buffer_t *out = &request->output;
    bool is_sent = mg_write(self->wire, out->ptr, out->len) == (int)out->len;
    out->len = 0;
    request->is_cut_short |= !is_sent;
    return is_sent && !(self->channel && (self->channel->client_state & CLIENT_IS_LOST));
}

static bool peer_is_gone(request_t *request) {
    return ((const worker_t *)request->channel)->channel->client_state != 0;
}

static bool wants_to_close(const request_t *request) {
    return http_wants_to_close(((const worker_t *)request->channel)->workers->server);
}

static const transport_t transport = {read_body, flush, peer_is_gone,
                                      .wants_to_close = wants_to_close};

static bool is_hop_header(slice_t name) {
    const slice_t names[] = {
        SLICE("Connection"), SLICE("Content-Length"), SLICE("Transfer-Encoding"),
        SLICE("Expect"),     SLICE("Host"),           SLICE(RELAY_HEADER)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal_nocase(name, names[i]))
            return true;
    return false;
}

static void write_header(buffer_t *out, slice_t name, slice_t value) {
    buffer_add(out, name);
    buffer_add(out, SLICE(": "));
    /* civetweb refuses a tab, which means the same as a space. */
    for (size_t i = 0; i < value.len; i++)
        buffer_add_byte(out, (uint8_t)(value.ptr[i] == '\t' ? ' ' : value.ptr[i]));
    buffer_add(out, SLICE("\r\n"));
}

void workers_write_request(const workers_t *self, const worker_channel_t *channel,
                           const request_t *request, bool streams_body, buffer_t *out) {
    unsigned flags =
        (request->is_http_1_1 ? IS_HTTP_1_1 : 0) | (request->must_close ? MUST_CLOSE : 0) |
        (request->is_on_metrics_port ? IS_ON_METRICS_PORT : 0) |
        (request->is_body_too_large ? IS_BODY_TOO_LARGE : 0) | (streams_body ? STREAMS_BODY : 0) |
        (streams_body && request->expects_continue ? EXPECTS_CONTINUE : 0) |
        (request->has_successor ? HAS_SUCCESSOR : 0);
    char peer[INET6_ADDRSTRLEN] = "";
    inet_ntop(request->peer.len == IPV4_BYTES ? AF_INET : AF_INET6, request->peer.bytes, peer,
              sizeof peer);
    buffer_printf(out, "%.*s %.*s%s%.*s HTTP/1.1\r\n" RELAY_HEADER ": %s %td %u %s %.*s\r\n",
                  SLICE_ARG(request->method), SLICE_ARG(request->path),
                  request->query.len ? "?" : "", SLICE_ARG(request->query), self->secret,
                  channel - self->channels, flags, peer, SLICE_ARG(request->host));
    for (size_t i = 0; i < request->header_count; i++)
        if (!is_hop_header(request->headers[i].name))
            write_header(out, request->headers[i].name, request->headers[i].value);
    int64_t length = streams_body ? request->body_length : (int64_t)request->held_body.len;
    if (length == BODY_IS_CHUNKED)
        buffer_add(out, SLICE("Transfer-Encoding: chunked\r\n"));
    else if (length)
        buffer_printf(out, "Content-Length: %" PRId64 "\r\n", length);
    buffer_add(out, SLICE("\r\n"));
    buffer_add(out, request->held_body);
}

static bool read_relay_header(worker_t *self, const struct mg_header *header) {
    workers_t *workers = self->workers;
    request_t *request = &self->request;
    slice_t rest = slice_of(header->value), secret = slice_cut(&rest, ' ');
    uint64_t number, flags;
    if (strcmp(header->name, RELAY_HEADER) != 0 || secret.len != strlen(workers->secret) ||
        sodium_memcmp(secret.ptr, workers->secret, secret.len) != 0 ||
        !slice_to_u64(slice_cut(&rest, ' '), &number) ||
        number >= (uint64_t)workers->server->settings->workers ||
        !slice_to_u64(slice_cut(&rest, ' '), &flags) ||
        !address_parse(slice_cut(&rest, ' '), &request->peer))
        return false;
    self->channel = &workers->channels[number];
    request->host = rest;
    request->is_http_1_1 = flags & IS_HTTP_1_1;
    request->must_close = flags & MUST_CLOSE;
    request->is_on_metrics_port = flags & IS_ON_METRICS_PORT;
    request->is_body_too_large = flags & IS_BODY_TOO_LARGE;
    request->has_unread_body = flags & (STREAMS_BODY | IS_BODY_TOO_LARGE);
    request->expects_continue = flags & EXPECTS_CONTINUE;
    request->has_successor = flags & HAS_SUCCESSOR;
    return true;
}

static bool read_request(worker_t *self) {
    const struct mg_request_info *info = mg_get_request_info(self->wire);
    request_t *request = &self->request;
    if (info->num_headers < 1 || !read_relay_header(self, info->http_headers))
        return false;
    request->method = slice_of(info->request_method);
    request->is_head = slice_is(request->method, "HEAD");
    /* local_uri is rewritten whatever the options, so "/v1." and "/a//b" would change. */
    request->path = slice_of(info->local_uri_raw);
    request->query = slice_of(info->query_string);
    request->body_length = mg_get_header(self->wire, "Transfer-Encoding") ? BODY_IS_CHUNKED
                           : info->content_length > 0                     ? info->content_length
                                                                          : 0;
    for (int i = 1; i < info->num_headers; i++) {
        header_t header = {slice_of(info->http_headers[i].name),
                           slice_of(info->http_headers[i].value)};
        if (!is_hop_header(header.name))
            request->headers[request->header_count++] = header;
    }
    return true;
}

/* Always claims the request, so that civetweb's CORS, WebSocket and file handling never run. */
static int serve(struct mg_connection *wire) {
    worker_t *self = mg_get_thread_pointer(wire);
    request_t *request = &self->request;
    self->wire = wire;
    self->channel = NULL;
    request->now_ms = clock_wall_ms();
    if (read_request(self)) {
        http_serve(self->workers->server, request);
    } else {
        request->must_close = request->is_cut_short = true;
        problem_set(&request->problem, ST_OPERATOR_ONLY,
                    "this port is internal; connect to the gateway's --listen address");
        reply_problem(request);
    }
    if (request->is_cut_short || !request->status_sent)
        mg_disable_connection_keep_alive(wire);
    request_clear(request);
    return 1;
}

static void *start_worker(const struct mg_context *civetweb, int kind) {
    if (kind != WORKER_THREAD)
        return NULL;
    worker_t *self = memory_new(sizeof *self);
    self->workers = mg_get_user_data(civetweb);
    self->request.transport = &transport;
    self->request.channel = self;
    return self;
}

static void end_worker(const struct mg_context *civetweb, int kind, void *pointer) {
    (void)civetweb;
    worker_t *self = pointer;
    if (kind == WORKER_THREAD)
        request_free(&self->request);
    free(self);
}

static int keep_start_error(const struct mg_connection *wire, const char *message) {
    workers_t *self = mg_get_user_data(mg_get_context(wire));
    if (!self->has_started && !self->start_error[0])
        snprintf(self->start_error, sizeof self->start_error, "%s", message);
    return 1;
}

/* civetweb closes a connection from any other address than the loops' before it takes a thread. */
static struct sockaddr_in random_loopback_address(arena_t *arena, const char **text) {
    uint64_t random = random_id();
    *text = arena_printf(arena, "127.%u.%u.%u", (unsigned)(random % 254 + 1),
                         (unsigned)(random >> 16 & UINT8_MAX), (unsigned)(random >> 32) % 254 + 1)
                .ptr;
    struct sockaddr_in address = {.sin_family = AF_INET};
    inet_pton(AF_INET, *text, &address.sin_addr);
    return address;
}

static status_t start_civetweb(workers_t *self, arena_t *arena, problem_t *problem) {
    const settings_t *settings = self->server->settings;
    const char *host, *source;
    self->address = random_loopback_address(arena, &host);
    self->source = random_loopback_address(arena, &source);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", arena_printf(arena, "%s:0", host).ptr,
        "access_control_list", arena_printf(arena, "-0.0.0.0/0,+%s", source).ptr,
        "num_threads", arena_printf(arena, "%" PRId64, settings->workers).ptr,
        "listen_backlog", arena_printf(arena, "%" PRId64, 2 * settings->workers).ptr,
        "max_request_size", arena_printf(arena, "%d", HEAD_MAX_BYTES + 1024).ptr,
        "request_timeout_ms", arena_printf(arena, "%" PRId64, MINUTE_MS + 10 * settings->http_timeout_ms).ptr,
        "keep_alive_timeout_ms", arena_printf(arena, "%" PRId64, 2 * CHANNEL_IDLE_MS).ptr,
        "enable_keep_alive", "yes",
        "tcp_nodelay", "1",
        "decode_url", "no",
        "enable_auth_domain_check", "no",
        NULL};
    /* clang-format on */
    struct mg_callbacks callbacks = {.begin_request = serve,
                                     .log_message = keep_start_error,
                                     .init_thread = start_worker,
                                     .exit_thread = end_worker};
    struct mg_server_port port;
    self->civetweb = mg_start(&callbacks, self, options);
    if (!self->civetweb || mg_get_server_ports(self->civetweb, 1, &port) != 1)
        return problem_set(problem, ST_UNAVAILABLE,
                           "cannot start the HTTP workers on the loopback interface (%s)",
                           self->start_error);
    self->address.sin_port = htons((uint16_t)port.port);
    self->has_started = true;
    return ST_OK;
}

status_t workers_start(workers_t **self_p, server_state_t *server, problem_t *problem) {
    size_t count = (size_t)server->settings->workers;
    workers_t *self = *self_p = memory_new(sizeof *self + count * sizeof(worker_channel_t));
    arena_t arena = {0};
    self->server = server;
    pthread_mutex_init(&self->mutex, NULL);
    sodium_bin2hex(self->secret, sizeof self->secret,
                   (const uint8_t *)random_bytes(&arena, SECRET_BYTES).ptr, SECRET_BYTES);
    for (worker_channel_t *channel = self->channels; channel < self->channels + count; channel++) {
        *channel = (worker_channel_t){.socket = -1, .next_free = self->free_channels};
        self->free_channels = channel;
    }
    mg_init_library(0);
    status_t status = start_civetweb(self, &arena, problem);
    arena_free(&arena);
    return status;
}

/* -1 on failure. */
static int connect_to_civetweb(const workers_t *self) {
    int channel = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    if (channel < 0) {
        descriptors_log_exhausted();
        return -1;
    }
    setsockopt(channel, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    /* So that ports which are still in TIME_WAIT can be used again. */
    setsockopt(channel, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &on, sizeof on);
    if (bind(channel, (const struct sockaddr *)&self->source, sizeof self->source) == 0 &&
        (connect(channel, (const struct sockaddr *)&self->address, sizeof self->address) == 0 ||
         errno == EINPROGRESS))
        return channel;
    close(channel);
    return -1;
}

static void disconnect(worker_channel_t *channel) {
    if (channel->socket >= 0)
        close(channel->socket);
    channel->socket = -1;
}

worker_channel_t *workers_take_channel(workers_t *self) {
    pthread_mutex_lock(&self->mutex);
    worker_channel_t *channel = self->free_channels;
    INVARIANT(channel);
    self->free_channels = channel->next_free;
    pthread_mutex_unlock(&self->mutex);
    metric_add(self->server->metrics, METRIC_HTTP_BUSY_WORKERS, 1);
    channel->client_state = 0;
    if (clock_steady_ms() - channel->idle_since_ms > CHANNEL_IDLE_MS)
        disconnect(channel);
    if (channel->socket < 0)
        channel->socket = connect_to_civetweb(self);
    if (channel->socket >= 0)
        return channel;
    workers_give_back(self, channel, false);
    return NULL;
}

void workers_give_back(workers_t *self, worker_channel_t *channel, bool is_reusable) {
    if (!is_reusable)
        disconnect(channel);
    channel->idle_since_ms = clock_steady_ms();
    metric_add(self->server->metrics, METRIC_HTTP_BUSY_WORKERS, -1);
    pthread_mutex_lock(&self->mutex);
    channel->next_free = self->free_channels;
    self->free_channels = channel;
    pthread_mutex_unlock(&self->mutex);
}

/* civetweb notices that it is to stop only every two seconds, or when someone connects. */
static void wake_civetweb(void *context) {
    enum { EVERY_MS = 5 };
    const workers_t *self = context;
    while (thread_pause(self->waker, EVERY_MS))
        disconnect(&(worker_channel_t){.socket = connect_to_civetweb(self)});
}

void workers_stop(workers_t **self_p) {
    workers_t *self = *self_p;
    if (!self)
        return;
    for (worker_channel_t *channel = self->free_channels; channel; channel = channel->next_free)
        disconnect(channel);
    if (self->civetweb) {
        thread_start(&self->waker, "sw-http-stop", wake_civetweb, self);
        mg_stop(self->civetweb);
        thread_stop(&self->waker);
    }
    mg_exit_library();
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}
