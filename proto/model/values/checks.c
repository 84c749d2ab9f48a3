#include "proto/model/values/checks.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/model/values/text.h"

status_t field_refuse(problem_t *problem, const char *field, const char *format, ...) {
    char why[sizeof problem->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    return problem_blame(problem, field,
                         problem_set(problem, ST_INVALID_FIELD, "%s %s", field, why));
}

status_t field_fail(problem_t *problem, status_t status, const char *field, const char *detail) {
    return problem_blame(problem, field, problem_set(problem, status, "%s", detail));
}

status_t id_check(const char *field, slice_t id, problem_t *problem) {
    return id.len ? label_check(field, id, ID_MAX_BYTES, problem)
                  : field_refuse(problem, field, "must not be empty");
}

status_t label_check(const char *field, slice_t text, size_t max_bytes, problem_t *problem) {
    if (text.len > max_bytes)
        return field_refuse(problem, field, "has %zu bytes, and may have at most %zu", text.len,
                            max_bytes);
    if (text_has_control(text))
        return field_refuse(problem, field,
                            "must not hold control characters, such as line breaks");
    return ST_OK;
}

status_t label_check_characters(const char *field, slice_t text, size_t most, problem_t *problem) {
    size_t count = 0;
    for (slice_t rest = text; rest.len; count++)
        text_take_character(&rest);
    if (count > most)
        return field_refuse(problem, field, "has %zu characters, and may have at most %zu", count,
                            most);
    return label_check(field, text, text.len, problem);
}

status_t destination_normalise(arena_t *arena, const char *field, const url_policy_t *policy,
                               slice_t *url, problem_t *problem) {
    if (!url->ptr)
        return field_refuse(problem, field, "is required: the address that visitors are sent to");
    return problem_blame(problem, field, url_normalise(arena, *url, policy, url, problem));
}

status_t destination_check(const char *field, slice_t url, problem_t *problem) {
    if (url_is_storable(url))
        return ST_OK;
    return problem_blame(
        problem, field,
        problem_set(problem, ST_INVALID_URL, "%s is not a normalised, allowed URL", field));
}
