#include "gateway/cli/remote/remote.h"

#include <curl/curl.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/cli/remote/target.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/url/percent.h"

enum {
    CONNECT_TIMEOUT_S = 10,
    USUAL_SILENCE_S = 60,
    KEEPALIVE_S = 15,
    USUAL_RETRY_S = 60,
    MAX_RETRY_S = 365 * 24 * 3600,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 2000,
    TICK_MS = 250,
    HELD_MAX_BYTES = 16 * 1024 * 1024,
};

/* One attempt at a call. */
typedef struct {
    const call_t *call;
    arena_t arena;
    target_t target;
    buffer_t held;    /* the reply, or the start of its next line */
    status_t failure; /* of taking the reply */
    bool may_pass;
    int64_t accepted_at_ms;
    char error[CURL_ERROR_SIZE];
} attempt_t;

struct remote {
    const invocation_t *invocation;
    problem_t *problem;
    CURL *curl;
    attempt_t attempt;
    bool has_answered;
    int64_t retry_s;
    int64_t failing_since_ms; /* 0 while all is well */
    int64_t pause_ms;
};

status_t remote_open(const invocation_t *invocation, remote_t **self_p) {
    remote_t *self = *self_p = memory_new(sizeof *self);
    self->invocation = invocation;
    self->problem = invocation->problem;
    self->retry_s = USUAL_RETRY_S;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        self->curl = curl_easy_init();
    if (!self->curl)
        return problem_set(self->problem, ST_INTERNAL, "libcurl cannot start");
    return invocation_number(invocation, "retry-s", 0, MAX_RETRY_S, &self->retry_s);
}

void remote_close(remote_t **self_p) {
    remote_t *self = *self_p;
    if (!self)
        return;
    curl_easy_cleanup(self->curl);
    curl_global_cleanup();
    free(self);
    *self_p = NULL;
}

static long http_status(const remote_t *self) {
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static const char *header(const remote_t *self, const char *name) {
    struct curl_header *found;
    return curl_easy_header(self->curl, name, 0, CURLH_HEADER, -1, &found) ? "" : found->value;
}

static status_t take_bytes(remote_t *self, slice_t bytes) {
    const call_t *call = self->attempt.call;
    buffer_t *held = &self->attempt.held;
    if (held->len + bytes.len > (call->max_reply_bytes ? call->max_reply_bytes : HELD_MAX_BYTES))
        return problem_set(self->problem, ST_BAD_MESSAGE, "the reply of %s is too long",
                           self->attempt.target.url);
    buffer_add(held, bytes);
    const char *last_feed = bytes.len ? memrchr(bytes.ptr, '\n', bytes.len) : NULL;
    if (!call->on_lines || !last_feed || http_status(self) / 100 != 2)
        return ST_OK;
    slice_t rest = slice_skip(bytes, (size_t)(last_feed + 1 - bytes.ptr));
    TRY(call->on_lines(call->context, slice_at(held->ptr, held->len - rest.len)));
    remote_restart_retry_timer(self);
    held->len = 0;
    buffer_add(held, rest);
    return ST_OK;
}

static size_t on_bytes(const char *bytes, size_t size, size_t count, void *context) {
    remote_t *self = context;
    self->attempt.failure = take_bytes(self, slice_at(bytes, size * count));
    return self->attempt.failure == ST_OK ? size * count : 0;
}

/* False when the call is to be given up. */
static bool tick(const call_t *call) {
    if (call->on_tick)
        call->on_tick(call->context);
    return !call->is_cancelled || !*call->is_cancelled;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return !tick(((remote_t *)context)->attempt.call);
}

static size_t on_room(char *place, size_t size, size_t count, void *context) {
    remote_t *self = context;
    upload_t *upload = self->attempt.call->upload;
    /* A pipe may be silent for long. Ctrl-C also ends its writer, which is not the file's end. */
    for (bool is_ready = upload->size; !is_ready;) {
        is_ready = poll(&(struct pollfd){upload->file, POLLIN, 0}, 1, TICK_MS) > 0;
        if (!tick(self->attempt.call))
            return CURL_READFUNC_ABORT;
    }
    ssize_t len = TEMP_FAILURE_RETRY(
        upload->size ? pread(upload->file, place, size * count, (off_t)upload->sent)
                     : read(upload->file, place, size * count));
    if (len < 0 || (!len && upload->sent < upload->size)) {
        self->attempt.failure = problem_set(self->problem, ST_STORAGE, "cannot read %s: %s",
                                            upload->name, len ? strerror(errno) : "it has shrunk");
        return CURL_READFUNC_ABORT;
    }
    upload->sent += (uint64_t)len;
    return (size_t)len;
}

static void set_upload(remote_t *self, upload_t *upload) {
    upload->sent = 0;
    curl_easy_setopt(self->curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(self->curl, CURLOPT_INFILESIZE_LARGE,
                     upload->size ? (curl_off_t)upload->size : -1);
    curl_easy_setopt(self->curl, CURLOPT_READFUNCTION, on_room);
    curl_easy_setopt(self->curl, CURLOPT_READDATA, self);
}

static slice_t with_parameter(arena_t *arena, slice_t url, const char *name, slice_t value) {
    return arena_printf(arena, "%s%c%s=%.*s", url.ptr, slice_has(url, '?') ? '&' : '?', name,
                        SLICE_ARG(percent_encode(arena, value, "")));
}

static const char *url_of(attempt_t *attempt) {
    const call_t *call = attempt->call;
    arena_t *arena = &attempt->arena;
    slice_t url = arena_printf(arena, "%s/api/v1%s", attempt->target.url, call->path);
    for (size_t i = 0; i < CALL_MAX_PARAMETERS; i++)
        if (call->query[i].value)
            url = with_parameter(arena, url, call->query[i].name, slice_of(call->query[i].value));
    for (size_t i = 0; i < call->repeated_values.count; i++)
        url = with_parameter(arena, url, call->repeated_name, call->repeated_values.items[i]);
    return url.ptr;
}

static CURLcode perform(remote_t *self) {
    attempt_t *attempt = &self->attempt;
    const call_t *call = attempt->call;
    CURL *curl = self->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url_of(attempt));
    struct curl_slist *headers = curl_slist_append(
        NULL, arena_printf(&attempt->arena, "Authorization: Bearer %s", attempt->target.key).ptr);
    if (call->method) {
        const char *type = call->content_type ? call->content_type : "application/json";
        headers =
            curl_slist_append(headers, arena_printf(&attempt->arena, "Content-Type: %s", type).ptr);
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    }
    if (call->preference)
        headers = curl_slist_append(
            headers, arena_printf(&attempt->arena, "Prefer: %s", call->preference).ptr);
    if (call->upload) {
        /* With libcurl's "Expect: 100-continue", so that a refusal comes before the file goes. */
        set_upload(self, call->upload);
    } else if (call->method) {
        headers = curl_slist_append(headers, "Expect:");
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.len ? call->body.ptr : "");
    }
    if (attempt->target.is_on_this_machine)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "shortwire/" SHORTWIRE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 0L);
    /* Otherwise libcurl ignores SIGPIPE, and `| head` would end in an error. */
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     (long)(call->silence_s ? call->silence_s : USUAL_SILENCE_S));
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_S);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, attempt->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    return result;
}

static json_t *held_as_json(const attempt_t *attempt) {
    return attempt->held.len ? json_loadb(attempt->held.ptr, attempt->held.len, 0, NULL) : NULL;
}

static status_t status_of_code(const char *code) {
#define AS_STATUS(name, ...) ST_##name,
    static const status_t all[] = {STATUSES(AS_STATUS)};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i] != ST_OK && strcmp(code, status_code(all[i])) == 0)
            return all[i];
    return ST_INTERNAL;
}

status_t reply_problem_read(const json_t *body, problem_t *problem) {
    problem_set(problem, status_of_code(reply_text(body, "code", "")), "%s",
                reply_text(body, "detail", "the server gave no cause"));
    return problem_blame(problem, reply_text(body, "field", ""), problem->status);
}

static status_t read_refusal(remote_t *self, long http) {
    attempt_t *attempt = &self->attempt;
    attempt->may_pass = http == 408 || http == 429 || (http >= 502 && http <= 504);
    if (http / 100 == 3)
        return problem_set(self->problem, ST_BAD_MESSAGE,
                           "%s redirects to \"%s\", which is not followed; give the server's own "
                           "address as --url",
                           attempt->target.url, header(self, "Location"));
    json_t *body = held_as_json(attempt);
    if (reply_text(body, "detail", NULL))
        reply_problem_read(body, self->problem);
    else
        problem_set(self->problem, ST_BAD_MESSAGE,
                    "%s answered with status %ld, and not as Shortwire does", attempt->target.url,
                    http);
    json_decref(body);
    attempt->may_pass &= self->problem->status != ST_CORRUPT;
    uint64_t wait_s;
    if (slice_to_u64(slice_of(header(self, "Retry-After")), &wait_s) && wait_s <= MAX_RETRY_S)
        self->problem->retry_after_s = (uint32_t)wait_s;
    return self->problem->status;
}

static status_t make_attempt(remote_t *self, json_t **reply) {
    attempt_t *attempt = &self->attempt;
    /* Anew each time: a local server may have stopped, or come back on another port. */
    status_t status = target_find(self->invocation, &attempt->arena, &attempt->target);
    /* While the server is down, its key is not sent either. */
    attempt->may_pass = status == ST_UNAVAILABLE || status == ST_KEY_REQUIRED;
    TRY(status);
    int64_t began_ms = clock_wall_ms();
    CURLcode result = perform(self);
    long http = http_status(self);
    self->has_answered |= http != 0;
    if (http / 100 == 2) {
        time_t date = curl_getdate(header(self, "Date"), NULL);
        attempt->accepted_at_ms = date > 0 ? date * SECOND_MS : began_ms;
    }
    TRY(attempt->failure);
    if (http >= 300)
        return read_refusal(self, http);
    attempt->may_pass = result != CURLE_OK || (attempt->call->on_lines && attempt->held.len);
    if (attempt->may_pass && http)
        return problem_set(self->problem, ST_UNAVAILABLE, "the reply of %s was cut short",
                           attempt->target.url);
    if (attempt->may_pass)
        return problem_set(self->problem, ST_UNAVAILABLE, "no answer from %s: %s",
                           attempt->target.url,
                           attempt->error[0] ? attempt->error : curl_easy_strerror(result));
    if (attempt->call->raw_reply)
        buffer_add(attempt->call->raw_reply, buffer_slice(&attempt->held));
    if (!reply)
        return ST_OK;
    *reply = held_as_json(attempt);
    if (json_is_object(*reply))
        return ST_OK;
    json_decref(*reply);
    *reply = NULL;
    return problem_set(self->problem, ST_BAD_MESSAGE,
                       "%s did not answer as Shortwire does; check --url", attempt->target.url);
}

status_t remote_call(remote_t *self, const call_t *call, json_t **reply) {
    self->attempt = (attempt_t){.call = call};
    status_t status = make_attempt(self, reply);
    if (status == ST_OK)
        remote_restart_retry_timer(self);
    buffer_free(&self->attempt.held);
    arena_free(&self->attempt.arena);
    return status;
}

status_t remote_call_with_retries(remote_t *self, const call_t *call, json_t **reply) {
    status_t status;
    do
        status = remote_call(self, call, reply);
    while (status != ST_OK && remote_await_retry(self));
    return status;
}

bool remote_await_retry(remote_t *self) {
    if (!self->attempt.may_pass || !self->has_answered || !self->retry_s)
        return false;
    if (!self->failing_since_ms) {
        self->failing_since_ms = clock_steady_ms();
        self->pause_ms = FIRST_PAUSE_MS;
        terminal_notice("Retrying: %s", self->problem->detail);
    }
    int64_t left_ms = self->failing_since_ms + self->retry_s * SECOND_MS - clock_steady_ms();
    if (left_ms <= 0)
        return false;
    int64_t asked_ms = self->problem->retry_after_s * SECOND_MS;
    int64_t pause_ms = asked_ms > self->pause_ms ? asked_ms : self->pause_ms;
    clock_sleep_ms(pause_ms < left_ms ? pause_ms : left_ms);
    self->pause_ms = 2 * self->pause_ms < LONGEST_PAUSE_MS ? 2 * self->pause_ms : LONGEST_PAUSE_MS;
    return true;
}

void remote_restart_retry_timer(remote_t *self) {
    self->failing_since_ms = 0;
}

bool remote_has_applied_preference(const remote_t *self) {
    return header(self, "Preference-Applied")[0];
}

int64_t remote_accepted_at_ms(const remote_t *self) {
    return self->attempt.accepted_at_ms;
}

const char *reply_text(const json_t *object, const char *field, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : otherwise;
}

uint64_t reply_count(const json_t *object, const char *field) {
    json_int_t number = json_integer_value(json_object_get(object, field));
    return number > 0 ? (uint64_t)number : 0;
}
