#include "proto/base/log.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static log_level_t lowest_level = LEVEL_INFO;

bool log_set_level(const char *name) {
    for (size_t i = 0; i < COUNT_OF(level_names); i++) {
        if (strcmp(name, level_names[i]) == 0) {
            lowest_level = (log_level_t)i;
            return true;
        }
    }
    return false;
}

static _Thread_local log_request_t request;
static _Thread_local bool never_waits;

void log_never_wait(void) {
    never_waits = true;
}

void log_enter_request(void) {
    request.is_inside = true;
    request.id[0] = '\0';
}

log_request_t log_swap_request(log_request_t next) {
    log_request_t last = request;
    request = next;
    return last;
}

void log_leave_request(void) {
    request.is_inside = false;
}

const char *log_request_id(void) {
    if (!request.id[0])
        snprintf(request.id, sizeof request.id, "%016" PRIx64, random_quick());
    return request.id;
}

bool log_is_due(_Atomic int64_t *next_ms) {
    int64_t now_ms = clock_steady_ms();
    int64_t due_ms = *next_ms;
    return now_ms >= due_ms && atomic_compare_exchange_strong(next_ms, &due_ms, now_ms + MINUTE_MS);
}

void log_escape(buffer_t *out, slice_t text) {
    while (text.len) {
        utf8proc_int32_t point;
        utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)text.ptr,
                                                  (utf8proc_ssize_t)text.len, &point);
        if (width <= 0 || utf8proc_category(point) == UTF8PROC_CATEGORY_CC) {
            width = 1;
            buffer_printf(out, "\\x%02x", (uint8_t)text.ptr[0]);
        } else {
            if (point == '"' || point == '\\')
                buffer_add_byte(out, '\\');
            buffer_add(out, slice_head(text, (size_t)width));
        }
        text = slice_skip(text, (size_t)width);
    }
}

void log_write(log_level_t level, const char *part, const char *format, ...) {
    if (level < lowest_level ||
        (never_waits && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) < 1))
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    int64_t now_ms = clock_wall_ms();
    time_t seconds = now_ms / SECOND_MS;
    struct tm civil;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &civil));

    buffer_t line = {0};
    buffer_printf(&line, "time=%s.%03dZ level=%s part=%s ", stamp, (int)(now_ms % SECOND_MS),
                  level_names[level], part);
    if (request.is_inside)
        buffer_printf(&line, "request_id=%s ", log_request_id());
    buffer_add_text(&line, "msg=\"");
    log_escape(&line, slice_of(message));
    buffer_add_text(&line, "\"\n");
    fwrite(line.ptr, 1, line.len, stderr);
    buffer_free(&line);
}
