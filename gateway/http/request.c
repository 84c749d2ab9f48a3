#include "gateway/http/request.h"

#include <civetweb.h>
#include <inttypes.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/percent.h"

enum {
    READ_BYTES = 16 * 1024,
    /* Closing on a client that is still sending resets the connection, and it may lose the reply.
     */
    LINGER_BYTES = 16 * 1024 * 1024,
    LINGER_MS = 500,
};

_Static_assert(REQUEST_MAX_HEADERS == MG_MAX_HEADERS, "the limit is civetweb's");

static status_t malformed(request_t *self, const char *why) {
    self->must_close = true;
    return problem_set(&self->problem, ST_BAD_REQUEST, "%s", why);
}

static bool is_host(slice_t host) {
    for (size_t i = 0; i < host.len; i++) {
        char c = host.ptr[i];
        if (!ascii_is_letter(c) && !ascii_is_digit(c) && !slice_has(SLICE(".-_:[]"), c))
            return false;
    }
    return host.len <= 260;
}

/* Anything that a proxy in front might frame differently is refused. */
static status_t check_headers(request_t *self, bool is_http_1_1) {
    size_t hosts = 0, framings = 0;
    bool wants_keep_alive = is_http_1_1, has_connection = false;
    for (const header_t *header = self->headers; header < self->headers + self->header_count;
         header++) {
        uint64_t length;
        if (slice_equal_nocase(header->name, SLICE("Host"))) {
            hosts++;
            self->host = header->value;
        } else if (slice_equal_nocase(header->name, SLICE("Content-Length"))) {
            framings++;
            if (!slice_to_u64(header->value, &length) || length > INT64_MAX)
                return malformed(self, "Content-Length must be a decimal number");
            self->body_length = (int64_t)length;
        } else if (slice_equal_nocase(header->name, SLICE("Transfer-Encoding"))) {
            framings++;
            if (!slice_equal_nocase(header->value, SLICE("chunked")))
                return malformed(self, "the only Transfer-Encoding understood is chunked");
            self->body_length = -1;
        } else if (slice_equal_nocase(header->name, SLICE("Expect"))) {
            self->expects_continue =
                is_http_1_1 && slice_equal_nocase(header->value, SLICE("100-continue"));
        } else if (!has_connection && slice_equal_nocase(header->name, SLICE("Connection"))) {
            /* As civetweb decides it, so that the reply announces what will happen. */
            has_connection = true;
            wants_keep_alive = false;
            for (slice_t options = header->value; options.len;)
                wants_keep_alive |=
                    slice_equal_nocase(slice_trim(slice_cut(&options, ',')), SLICE("keep-alive"));
        }
    }
    self->must_close = !wants_keep_alive;
    self->has_unread_body = self->body_length != 0;
    /* civetweb drops the headers after its last, and would serve their body as a request. */
    if (self->header_count == REQUEST_MAX_HEADERS)
        return malformed(self, "too many headers; send at most 63");
    if (framings > 1)
        return malformed(self, "send one Content-Length or one Transfer-Encoding, not several");
    if (hosts > 1 || (hosts == 0 && is_http_1_1) || !is_host(self->host))
        return malformed(self, "send exactly one Host header, with a host name or address in it");
    return ST_OK;
}

status_t request_check(request_t *self) {
    self->host = (slice_t){0};
    self->is_head = slice_is(self->method, "HEAD");
    self->now_ms = clock_wall_ms();
    self->problem.status = ST_OK;
    self->suits_lanes = false;
    self->body_length = 0;
    self->has_unread_body = self->expects_continue = false;
    return check_headers(self, self->is_http_1_1);
}

status_t request_begin(request_t *self, struct mg_connection *wire) {
    const struct mg_request_info *info = mg_get_request_info(wire);
    self->wire = wire;
    self->method = slice_of(info->request_method);
    /* local_uri is rewritten whatever the options, so "/v1." and "/a//b" would change. */
    self->path = slice_of(info->local_uri_raw);
    self->query = slice_of(info->query_string);
    self->peer = slice_of(info->remote_addr);
    self->header_count = (size_t)info->num_headers;
    for (size_t i = 0; i < self->header_count; i++)
        self->headers[i] = (header_t){slice_of(info->http_headers[i].name),
                                      slice_trim(slice_of(info->http_headers[i].value))};
    self->is_http_1_1 = strcmp(info->http_version, "1.1") == 0;
    return request_check(self);
}

static void linger(request_t *self) {
    char *scrap = arena_alloc(&self->arena, READ_BYTES);
    connection_await_body(self->connection, LINGER_MS);
    for (size_t total = 0; total < LINGER_BYTES && mg_read(self->wire, scrap, READ_BYTES) > 0;)
        total += READ_BYTES;
}

void request_end(request_t *self) {
    if (self->has_unread_body && !self->expects_continue)
        linger(self);
    /* Otherwise civetweb would drain an unread body of any size. */
    self->must_close |= self->has_unread_body;
    if (self->must_close)
        mg_disable_connection_keep_alive(self->wire);
    request_clear(self);
}

void request_clear(request_t *self) {
    self->status_sent = 0;
    self->suspended = NULL;
    self->has_unread_body = false;
    arena_reset(&self->arena);
    buffer_clear(&self->reply_headers);
    buffer_clear(&self->output);
}

void request_free(request_t *self) {
    arena_free(&self->arena);
    buffer_free(&self->reply_headers);
    buffer_free(&self->output);
}

slice_t request_header(const request_t *self, const char *name) {
    slice_t wanted = slice_of(name);
    for (size_t i = 0; i < self->header_count; i++)
        if (self->headers[i].name.len == wanted.len &&
            slice_equal_nocase(self->headers[i].name, wanted))
            return self->headers[i].value;
    return (slice_t){0};
}

bool header_is_forwarding(slice_t name) {
    static const char *const names[] = {"Forwarded", "Via", "X-Real-IP", "CF-Connecting-IP",
                                        "True-Client-IP"};
    const slice_t family = SLICE("X-Forwarded-");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal_nocase(name, slice_of(names[i])))
            return true;
    return slice_equal_nocase(slice_head(name, family.len), family);
}

slice_t form_value(arena_t *arena, slice_t form, const char *name) {
    while (form.len) {
        slice_t value = slice_cut(&form, '&');
        if (slice_is(percent_decode_form(arena, slice_cut(&value, '=')), name))
            return percent_decode_form(arena, value);
    }
    return (slice_t){0};
}

slice_t request_parameter(request_t *self, const char *name) {
    return form_value(&self->arena, self->query, name);
}

static status_t too_large(request_t *self, uint64_t max_bytes) {
    return problem_set(&self->problem, ST_TOO_LARGE, "the body may have at most %" PRIu64 " bytes",
                       max_bytes);
}

static status_t check_end_of_body(request_t *self, bool is_whole, bool was_in_time) {
    self->has_unread_body = false;
    if (is_whole)
        return ST_OK;
    self->must_close = true;
    if (!was_in_time)
        return problem_set(&self->problem, ST_REQUEST_TIMEOUT, "the body did not arrive in time");
    return malformed(
        self, self->body_length < 0
                  ? "the chunked body is cut short or malformed; chunk extensions are not supported"
                  : "the body is shorter than its Content-Length");
}

static status_t receive(request_t *self, uint64_t max_bytes, bool has_time_per_piece,
                        piece_fn *take, void *context) {
    if (!self->has_unread_body)
        return ST_OK;
    if (self->body_length > (int64_t)max_bytes)
        return too_large(self, max_bytes);
    if (!self->wire) {
        self->has_unread_body = false;
        return take(context, self->held_body);
    }
    if (self->expects_continue) {
        const slice_t go_on = SLICE("HTTP/1.1 100 Continue\r\n\r\n");
        mg_write(self->wire, go_on.ptr, go_on.len);
        self->expects_continue = false;
    }
    char *piece = buffer_reserve(&self->output, READ_BYTES);
    connection_await_body(self->connection, 0);
    uint64_t total = 0;
    int got;
    while ((got = mg_read(self->wire, piece, READ_BYTES)) > 0) {
        total += (uint64_t)got;
        /* Time spent on a piece is ours, not the client's. */
        bool is_paused = has_time_per_piece && connection_resume(self->connection);
        TRY(total > max_bytes ? too_large(self, max_bytes)
                              : take(context, slice_at(piece, (size_t)got)));
        if (is_paused)
            connection_await_body(self->connection, 0);
    }
    bool is_whole = self->body_length < 0 ? got == 0 : total == (uint64_t)self->body_length;
    return check_end_of_body(self, is_whole, connection_resume(self->connection));
}

static status_t keep_piece(void *body, slice_t piece) {
    buffer_add(body, piece);
    return ST_OK;
}

status_t request_read_body(request_t *self, size_t max_bytes, slice_t *body) {
    buffer_t bytes = {0};
    status_t status = receive(self, max_bytes, false, keep_piece, &bytes);
    *body = arena_copy(&self->arena, status == ST_OK ? buffer_slice(&bytes) : SLICE(""));
    buffer_free(&bytes);
    return status;
}

status_t request_read_pieces(request_t *self, uint64_t max_bytes, piece_fn *take, void *context) {
    return receive(self, max_bytes, true, take, context);
}

bool request_peer_is_gone(request_t *self) {
    return connection_peer_is_gone(self->connection);
}
