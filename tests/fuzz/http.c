/* What a client sends, through a real server: civetweb must read each request that is passed on to
 * it just as the event loop does. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/http/head.h"
#include "gateway/http/reply.h"
#include "gateway/http/server.h"
#include "targets.h"

enum { BODY_BYTES = 4096 };

static http_server_t *server;
static struct sockaddr_in address;
static _Atomic executor_t executor;
static _Atomic bool streams_body;

static route_plan_t plan(void *context, const request_t *request) {
    (void)context, (void)request;
    return (route_plan_t){executor, BODY_BYTES, streams_body};
}

static slice_t find_party(void *context, request_t *request) {
    (void)context, (void)request;
    return SLICE("everyone");
}

static bool check_head(void *context, request_t *request) {
    (void)context, (void)request;
    return true;
}

static bool is_passed_on(slice_t name) {
    for (slice_t names =
             SLICE("connection content-length transfer-encoding expect host shortwire-relay");
         names.len;)
        if (slice_equal_nocase(name, slice_cut(&names, ' ')))
            return false;
    return true;
}

/* Replies with all that it has read. */
static metric_t describe(void *context, request_t *request) {
    (void)context;
    buffer_t text = {0};
    slice_t body;
    buffer_printf(&text, "%.*s|%.*s|%.*s|%.*s|%.*s", SLICE_ARG(request->method),
                  SLICE_ARG(request->path), SLICE_ARG(request->query), SLICE_ARG(request->host),
                  SLICE_ARG(address_text(&request->arena, &request->peer)));
    for (const header_t *each = request->headers; each < request->headers + request->header_count;
         each++)
        if (is_passed_on(each->name))
            buffer_printf(&text, "|%.*s:%.*s", SLICE_ARG(each->name), SLICE_ARG(each->value));
    for (size_t i = 0; i < text.len; i++)
        text.ptr[i] = (char)(text.ptr[i] == '\t' ? ' ' : text.ptr[i]);
    status_t status = request_read_body(request, BODY_BYTES, &body);
    buffer_add(&text, body);
    reply_send(request, status_http(status), "text/plain", buffer_slice(&text));
    buffer_free(&text);
    return METRIC_API_SECONDS;
}

static void stop_server(void) {
    http_server_stop(&server);
}

static void start_server(void) {
    static settings_t settings;
    static backlog_t backlog;
    static char listen[32];
    static metrics_t *metrics;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    INVARIANT(probe >= 0 && bind(probe, (struct sockaddr *)&address, sizeof address) == 0 &&
              getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    close(probe);
    snprintf(listen, sizeof listen, "127.0.0.1:%u", ntohs(address.sin_port));
    settings = settings_defaults();
    settings.listen = (setting_texts_t){{listen}, 1};
    settings.workers = 4;
    metrics = metrics_new(ROLE_GATEWAY);
    server = http_server_start(&settings, metrics,
                               (http_handlers_t){plan, find_party, check_head, describe, NULL},
                               &backlog, &(problem_t){0});
    INVARIANT(server && atexit(stop_server) == 0);
}

/* Everything that the server answers, with the dates blanked. */
static slice_t answer_to(arena_t *arena, slice_t input, executor_t where, bool streams) {
    executor = where;
    streams_body = streams;
    int client = socket(AF_INET, SOCK_STREAM, 0);
    /* libFuzzer's timer interrupts calls. */
    INVARIANT(client >= 0 && TEMP_FAILURE_RETRY(connect(client, (struct sockaddr *)&address,
                                                        sizeof address)) == 0);
    INVARIANT(send(client, input.ptr, input.len, MSG_NOSIGNAL) == (ssize_t)input.len);
    shutdown(client, SHUT_WR);
    buffer_t answer = {0};
    for (ssize_t len; (len = TEMP_FAILURE_RETRY(
                           recv(client, buffer_reserve(&answer, BODY_BYTES), BODY_BYTES, 0))) > 0;)
        answer.len += (size_t)len;
    close(client);
    for (char *date = answer.ptr, *end = date + answer.len;
         (date = memmem(date, (size_t)(end - date), "Date: ", strlen("Date: ")));)
        while (date < end && *date != '\r')
            *date++ = '-';
    slice_t copy = arena_copy(arena, buffer_slice(&answer));
    buffer_free(&answer);
    return copy;
}

/* However the bytes arrive, the head is accepted at its last byte or not at all. */
static void check_in_parts(slice_t input) {
    request_t request = {0};
    size_t len, shorter_len;
    bool is_whole = head_parse(input, &request, &len) == ST_OK && len;
    request_clear(&request);
    if (is_whole)
        INVARIANT(head_parse(slice_head(input, len - 1 - input.len % len), &request,
                             &shorter_len) == ST_OK &&
                  !shorter_len);
    request_free(&request);
}

static slice_t first_body(slice_t answer) {
    const char *length = strstr(answer.ptr, "Content-Length: "),
               *end = strstr(answer.ptr, "\r\n\r\n");
    INVARIANT(length && end);
    return slice_head(slice_skip(answer, (size_t)(end + 4 - answer.ptr)),
                      strtoul(length + strlen("Content-Length: "), NULL, 10));
}

void fuzz_http(arena_t *arena, slice_t input) {
    if (!server)
        start_server();
    check_in_parts(input);
    slice_t by_loop = answer_to(arena, input, EXECUTOR_CREATE, false);
    INVARIANT(slice_equal(by_loop, answer_to(arena, input, EXECUTOR_WORKER, false)));
    slice_t streamed = answer_to(arena, input, EXECUTOR_WORKER, true);
    if (slice_starts_with(by_loop, SLICE("HTTP/1.1 200")) && !slice_contains(input, SLICE("HEAD")))
        INVARIANT(slice_contains(streamed, first_body(by_loop)));
}
