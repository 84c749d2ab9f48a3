/* Reading JSON with errors that name the field, and making JSON values. */
#ifndef GATEWAY_FORMATS_JSON_FIELDS_H
#define GATEWAY_FORMATS_JSON_FIELDS_H

#include <jansson.h>

#include "proto/model/values/checks.h"
#include "proto/model/values/text.h"
#include "proto/model/values/timestamp.h"

/* The largest that JavaScript reads exactly. */
#define JSON_SAFE_INTEGER (INT64_C(1) << 53)

status_t json_parse(slice_t text, json_t **value, problem_t *problem);
status_t json_parse_object(slice_t text, json_t **object, problem_t *problem);

/* Refuses a member that is not among the space-separated `known`, and suggests the nearest. */
status_t fields_check_known(json_t *object, const char *known, arena_t *arena, problem_t *problem);
/* The same for one name; `what` is "field" or "parameter". */
status_t name_check_known(slice_t name, const char *known, const char *what, arena_t *arena,
                          problem_t *problem);

/* These leave the result alone when the field is absent, and clear it when it is null. Text points
 * into the object. */
status_t field_text(json_t *object, const char *field, slice_t *text, problem_t *problem);
status_t field_flag(json_t *object, const char *field, bool *flag, problem_t *problem);
status_t field_integer(json_t *object, const char *field, int64_t min, int64_t max, int64_t *number,
                       problem_t *problem);
status_t field_texts(json_t *object, const char *field, size_t max_items, arena_t *arena,
                     text_list_t *texts, problem_t *problem);
/* In whole seconds, as it will be shown again. Empty text clears it too. */
status_t field_time(json_t *object, const char *field, bare_date_t bare_date, int64_t *time_ms,
                    problem_t *problem);

/* Refuses a value that is neither absent, null nor a short enough array. */
status_t array_check(const json_t *value, const char *field, size_t max_items, problem_t *problem);

/* Takes the value. */
static inline void json_set(json_t *object, const char *name, json_t *value) {
    json_object_set_new_nocheck(object, name, value);
}

json_t *json_of_text(slice_t text);
json_t *json_of_texts(text_list_t texts);
json_t *json_of_count(uint64_t count);
/* null unless it is known. */
json_t *json_of_known_count(uint64_t count, bool is_known);
/* In hex, as a number would lose digits in JavaScript. */
json_t *json_of_id(arena_t *arena, uint64_t id);
/* These give null for empty text and for time 0. */
json_t *json_of_optional_text(slice_t text);
json_t *json_of_time(arena_t *arena, int64_t time_ms);

/* Compact, and not yet safe for a terminal. */
slice_t json_text(arena_t *arena, const json_t *value);

#endif
