#include "proto/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

#include "proto/base/memory.h"
#include "proto/base/slice.h"

#define AS_ROW(name, wire, http, code, title) [wire] = {http, code, title},
static const struct {
    int http;
    const char *code;
    const char *title;
} rows[] = {STATUSES(AS_ROW)};

status_t status_from_wire(uint64_t wire) {
    return wire < COUNT_OF(rows) && rows[wire].code ? (status_t)wire : ST_INTERNAL;
}

int status_http(status_t status) {
    return rows[status].http;
}

const char *status_code(status_t status) {
    return rows[status].code;
}

const char *status_title(status_t status) {
    return rows[status].title;
}

/* Details quote users' bytes and may be cut in the middle of a character. */
static void copy_as_utf8(char *place, size_t size, const char *text) {
    snprintf(place, size, "%s", text);
    utf8proc_ssize_t len = (utf8proc_ssize_t)strlen(place);
    for (utf8proc_ssize_t i = 0; i < len;) {
        utf8proc_int32_t point;
        utf8proc_ssize_t width = utf8proc_iterate((utf8proc_uint8_t *)place + i, len - i, &point);
        if (width > 0)
            i += width;
        else
            place[i++] = '?';
    }
}

status_t problem_set(problem_t *problem, status_t status, const char *format, ...) {
    char detail[sizeof problem->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    copy_as_utf8(problem->detail, sizeof problem->detail, detail);
    problem->status = status;
    problem->retry_after_s = 0;
    problem->field[0] = '\0';
    return status;
}

status_t problem_blame(problem_t *problem, const char *field, status_t status) {
    if (status != ST_OK)
        copy_as_utf8(problem->field, sizeof problem->field, field);
    return status;
}
