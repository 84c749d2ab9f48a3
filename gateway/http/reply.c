#include "gateway/http/reply.h"

#include <civetweb.h>
#include <time.h>

#include "gateway/http/printable.h"
#include "proto/base/clock.h"

enum { NO_CONTENT = 204, NOT_MODIFIED = 304 };

void reply_header(request_t *request, const char *name, slice_t value) {
    buffer_t *out = &request->reply_headers;
    buffer_add_text(out, name);
    buffer_add(out, SLICE(": "));
    buffer_add(out, value);
    for (char *at = out->ptr + out->len - value.len + printable_prefix(value);
         at < out->ptr + out->len; at++)
        *at = (char)((uint8_t)*at < ' ' ? ' ' : *at);
    buffer_add(out, SLICE("\r\n"));
}

static bool has_header(const request_t *request, slice_t name) {
    for (slice_t lines = buffer_slice(&request->reply_headers); lines.len;)
        if (slice_starts_with(slice_cut(&lines, '\n'), name))
            return true;
    return false;
}

static const char *date_of(request_t *request) {
    time_t second = request->now_ms / SECOND_MS;
    if (second != request->date_second) {
        struct tm civil;
        strftime(request->date, sizeof request->date, "%a, %d %b %Y %H:%M:%S GMT",
                 gmtime_r(&second, &civil));
        request->date_second = second;
    }
    return request->date;
}

/* Put together by hand: printf would be a good part of a cached redirect's cost. */
static void write_head(request_t *request, int status, const char *content_type) {
    buffer_t *out = &request->output;
    char digits[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10),
                     (char)('0' + status % 10), ' '};
    buffer_add(out, SLICE("HTTP/1.1 "));
    buffer_add(out, slice_at(digits, sizeof digits));
    buffer_add_text(out, mg_get_response_code_text(NULL, status));
    buffer_add(out, SLICE("\r\nDate: "));
    buffer_add_text(out, date_of(request));
    request->must_close |= request->has_unread_body ||
                           (!request->has_successor && request->transport->wants_to_close(request));
    buffer_add(out, request->must_close ? SLICE("\r\nConnection: close\r\n")
                                        : SLICE("\r\nConnection: keep-alive\r\n"));
    buffer_add(out, buffer_slice(&request->reply_headers));
    if (!has_header(request, SLICE("Cache-Control:")))
        buffer_add(out, SLICE("Cache-Control: no-store\r\n"));
    if (content_type)
        buffer_printf(out, "Content-Type: %s\r\nX-Content-Type-Options: nosniff\r\n", content_type);
    request->status_sent = status;
}

static bool flush(request_t *request) {
    return !request->transport->flush || request->transport->flush(request);
}

bool reply_send(request_t *request, int status, const char *content_type, slice_t body) {
    buffer_t *out = &request->output;
    write_head(request, status, content_type);
    if (body.len)
        buffer_printf(out, "Content-Length: %zu\r\n\r\n", body.len);
    else
        buffer_add(out, status == NO_CONTENT || status == NOT_MODIFIED
                            ? SLICE("\r\n")
                            : SLICE("Content-Length: 0\r\n\r\n"));
    if (!request->is_head)
        buffer_add(out, body);
    return flush(request);
}

void reply_stream_begin(request_t *request, const char *content_type) {
    request->must_close |= !request->is_http_1_1;
    /* Asks nginx, if it is in front, not to hold the lines back. */
    reply_header(request, "X-Accel-Buffering", SLICE("no"));
    write_head(request, 200, content_type);
    buffer_add(&request->output,
               request->is_http_1_1 ? SLICE("Transfer-Encoding: chunked\r\n\r\n") : SLICE("\r\n"));
    flush(request);
}

static bool send_chunk(request_t *request, slice_t bytes) {
    if (request->is_http_1_1)
        buffer_printf(&request->output, "%zx\r\n", bytes.len);
    buffer_add(&request->output, bytes);
    if (request->is_http_1_1)
        buffer_add(&request->output, SLICE("\r\n"));
    return flush(request);
}

bool reply_stream_send(request_t *request, slice_t bytes) {
    return !request->is_head && (!bytes.len || send_chunk(request, bytes));
}

void reply_stream_end(request_t *request, bool is_finished) {
    if (is_finished && !request->is_head)
        send_chunk(request, SLICE(""));
    request->is_cut_short = !request->is_head && (!is_finished || !request->is_http_1_1);
}

static int add_to_buffer(const char *bytes, size_t len, void *buffer) {
    buffer_add(buffer, slice_at(bytes, len));
    return 0;
}

static void send_json(request_t *request, int status, const char *content_type, json_t *json) {
    buffer_t body = {0};
    json_dump_callback(json, add_to_buffer, &body, JSON_COMPACT);
    buffer_add_byte(&body, '\n');
    reply_send(request, status, content_type, buffer_slice(&body));
    buffer_free(&body);
    json_decref(json);
}

status_t reply_json(request_t *request, int status, json_t *json) {
    if (!json)
        return problem_set(&request->problem, ST_INTERNAL, "the reply could not be put together");
    send_json(request, status, "application/json", json);
    return ST_OK;
}

status_t reply_no_content(request_t *request) {
    reply_send(request, NO_CONTENT, NULL, (slice_t){0});
    return ST_OK;
}

void reply_retry_after(request_t *request) {
    const problem_t *problem = &request->problem;
    reply_header(request, "Retry-After",
                 arena_printf(&request->arena, "%u",
                              problem->status != ST_OK && problem->retry_after_s
                                  ? problem->retry_after_s
                                  : 1));
}

void reply_wrong_method(request_t *request, slice_t allowed) {
    reply_header(request, "Allow", allowed);
    problem_set(&request->problem, ST_METHOD, "this path takes %.*s", SLICE_ARG(allowed));
    reply_problem(request);
}

json_t *problem_to_json(const problem_t *problem) {
    return json_pack("{s:i, s:s, s:s, s:s, s:s*}", "status", status_http(problem->status), "title",
                     status_title(problem->status), "detail", problem->detail, "code",
                     status_code(problem->status), "field",
                     problem->field[0] ? problem->field : NULL);
}

void reply_problem(request_t *request) {
    int status = status_http(request->problem.status);
    if (status == 401)
        reply_header(request, "WWW-Authenticate", SLICE("Bearer"));
    if (status == 429 || status == 503)
        reply_retry_after(request);
    send_json(request, status, "application/problem+json", problem_to_json(&request->problem));
}
