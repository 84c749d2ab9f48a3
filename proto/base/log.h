/* One logfmt line an event, on standard error. Messages are escaped, so they may quote any bytes;
 * they must never hold a key or a visitor's address. */
#ifndef PROTO_BASE_LOG_H
#define PROTO_BASE_LOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "proto/base/buffer.h"

typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } log_level_t;

/* False for an unknown name. Call it before starting threads. */
bool log_set_level(const char *name);

void log_write(log_level_t level, const char *part, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Lines that this thread writes between these two carry a request's id. That is made when it is
 * first needed, since most requests need none. */
void log_enter_request(void);
void log_leave_request(void);
const char *log_request_id(void);

typedef struct {
    bool is_inside;
    char id[sizeof "0123456789abcdef"];
} log_request_t;

/* From now on this thread drops a line rather than wait for a log that nobody reads. */
void log_never_wait(void);

/* For a thread that turns to other work in the middle of a request. */
log_request_t log_swap_request(log_request_t next);

#define log_info(part, ...) log_write(LEVEL_INFO, part, __VA_ARGS__)
#define log_warning(part, ...) log_write(LEVEL_WARNING, part, __VA_ARGS__)
#define log_error(part, ...) log_write(LEVEL_ERROR, part, __VA_ARGS__)

/* For events that can repeat with every request: each call site writes once a minute at most. */
#define log_rarely(level, part, ...)                                                               \
    do {                                                                                           \
        static _Atomic int64_t log_next_ms;                                                        \
        if (log_is_due(&log_next_ms))                                                              \
            log_write(level, part, __VA_ARGS__);                                                   \
    } while (0)
bool log_is_due(_Atomic int64_t *next_ms);

/* Adds `text` with quotes, backslashes, control characters and invalid UTF-8 escaped. */
void log_escape(buffer_t *out, slice_t text);

#endif
