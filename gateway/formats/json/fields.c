#include "gateway/formats/json/fields.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/spelling.h"

enum { MAX_DEPTH = 16 };

/* jansson would recurse 2048 levels deep, which a worker's small stack does not survive. */
static bool is_too_deep(slice_t text) {
    int depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.len && depth <= MAX_DEPTH; i++) {
        char c = text.ptr[i];
        if (c == '"')
            in_string = !in_string;
        else if (in_string)
            i += c == '\\';
        else if (c == '{' || c == '[')
            depth++;
        else if (c == '}' || c == ']')
            depth--;
    }
    return depth > MAX_DEPTH;
}

status_t json_parse(slice_t text, json_t **value, problem_t *problem) {
    if (slice_starts_with(text, SLICE("\xEF\xBB\xBF")))
        text = slice_skip(text, 3);
    if (!slice_trim(text).len)
        return problem_set(problem, ST_INVALID_JSON, "the body is empty; send a JSON object");
    if (!slice_is_utf8(text))
        return problem_set(problem, ST_INVALID_JSON, "the JSON is not valid UTF-8");
    if (is_too_deep(text))
        return problem_set(problem, ST_INVALID_JSON, "the JSON is nested more than %d levels deep",
                           MAX_DEPTH);
    json_error_t error;
    /* A NUL is let through so that the field which holds it can be named. */
    *value = json_loadb(text.ptr, text.len,
                        JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!*value)
        return problem_set(problem, ST_INVALID_JSON, "malformed JSON at line %d, column %d: %s",
                           error.line, error.column, error.text);
    return ST_OK;
}

status_t json_parse_object(slice_t text, json_t **object, problem_t *problem) {
    TRY(json_parse(text, object, problem));
    if (!json_is_object(*object))
        return problem_set(problem, ST_INVALID_JSON, "a JSON object, in braces, is needed here");
    return ST_OK;
}

status_t name_check_known(slice_t name, const char *known, const char *what, arena_t *arena,
                          problem_t *problem) {
    if (words_include(known, name))
        return ST_OK;
    name = slice_head(name, 60);
    suggestion_t suggestion = {.typed = name};
    for (slice_t rest = slice_of(known); rest.len;)
        suggestion_offer(&suggestion, arena_string(arena, slice_cut(&rest, ' ')));
    if (suggestion.best)
        problem_set(problem, ST_UNKNOWN_FIELD, "unknown %s \"%.*s\"; did you mean \"%s\"?", what,
                    SLICE_ARG(name), suggestion.best);
    else
        problem_set(problem, ST_UNKNOWN_FIELD, "unknown %s \"%.*s\"; the known ones are: %s", what,
                    SLICE_ARG(name), known);
    return problem_blame(problem, arena_string(arena, name), ST_UNKNOWN_FIELD);
}

status_t fields_check_known(json_t *object, const char *known, arena_t *arena, problem_t *problem) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        TRY(name_check_known(slice_of(json_object_iter_key(at)), known, "field", arena, problem));
    return ST_OK;
}

static slice_t text_of(const json_t *value) {
    return slice_at(json_string_value(value), json_string_length(value));
}

status_t field_text(json_t *object, const char *field, slice_t *text, problem_t *problem) {
    const json_t *value = json_object_get(object, field);
    if (value && !json_is_string(value) && !json_is_null(value))
        return field_refuse(problem, field, "must be a string");
    if (value)
        *text = text_of(value);
    return ST_OK;
}

status_t field_flag(json_t *object, const char *field, bool *flag, problem_t *problem) {
    const json_t *value = json_object_get(object, field);
    if (value && !json_is_boolean(value) && !json_is_null(value))
        return field_refuse(problem, field, "must be true or false");
    if (value)
        *flag = json_is_true(value);
    return ST_OK;
}

status_t field_integer(json_t *object, const char *field, int64_t min, int64_t max, int64_t *number,
                       problem_t *problem) {
    const json_t *value = json_object_get(object, field);
    if (!value)
        return ST_OK;
    *number = json_integer_value(value);
    if (json_is_null(value) || (json_is_integer(value) && *number >= min && *number <= max))
        return ST_OK;
    return field_refuse(problem, field,
                        "must be a whole number from %" PRId64 " to %" PRId64 ", or null", min,
                        max);
}

status_t array_check(const json_t *value, const char *field, size_t max_items, problem_t *problem) {
    if (value && !json_is_array(value) && !json_is_null(value))
        return field_refuse(problem, field, "must be an array");
    if (json_array_size(value) > max_items)
        return field_refuse(problem, field, "has %zu items, and may have at most %zu",
                            json_array_size(value), max_items);
    return ST_OK;
}

status_t field_texts(json_t *object, const char *field, size_t max_items, arena_t *arena,
                     text_list_t *texts, problem_t *problem) {
    const json_t *array = json_object_get(object, field);
    TRY(array_check(array, field, max_items, problem));
    if (array)
        *texts = (text_list_t){0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_is_string(json_array_get(array, i)))
            return field_refuse(problem, field, "must hold only strings");
        LIST_ADD(arena, *texts) = text_of(json_array_get(array, i));
    }
    return ST_OK;
}

status_t field_time(json_t *object, const char *field, bare_date_t bare_date, int64_t *time_ms,
                    problem_t *problem) {
    const json_t *value = json_object_get(object, field);
    if (!value)
        return ST_OK;
    *time_ms = 0;
    if (json_is_null(value) || (json_is_string(value) && !json_string_length(value)))
        return ST_OK;
    if (!json_is_number(value) && !json_is_string(value))
        return field_refuse(problem, field,
                            "must be a time such as \"2031-05-01T10:00:00Z\", or null");
    TRY(problem_blame(problem, field,
                      json_is_number(value)
                          ? timestamp_from_number(json_number_value(value), time_ms, problem)
                          : timestamp_parse(text_of(value), bare_date, time_ms, problem)));
    /* Time 0 means none, so the first second of 1970 becomes the next. */
    *time_ms = *time_ms < SECOND_MS ? SECOND_MS : *time_ms - *time_ms % SECOND_MS;
    return ST_OK;
}

json_t *json_of_text(slice_t text) {
    return json_stringn(text.ptr ? text.ptr : "", text.len);
}

json_t *json_of_texts(text_list_t texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts.count; i++)
        json_array_append_new(array, json_of_text(texts.items[i]));
    return array;
}

json_t *json_of_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

json_t *json_of_known_count(uint64_t count, bool is_known) {
    return is_known ? json_of_count(count) : json_null();
}

json_t *json_of_optional_text(slice_t text) {
    return text.len ? json_of_text(text) : json_null();
}

json_t *json_of_time(arena_t *arena, int64_t time_ms) {
    return time_ms ? json_of_text(timestamp_format(arena, time_ms)) : json_null();
}

json_t *json_of_id(arena_t *arena, uint64_t id) {
    return json_of_text(arena_printf(arena, "%016" PRIx64, id));
}

slice_t json_text(arena_t *arena, const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    slice_t copy = arena_copy(arena, slice_of(text));
    free(text);
    return copy;
}
