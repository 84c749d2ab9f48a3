/* Checks that records of several kinds share. Each refusal names the field. */
#ifndef PROTO_MODEL_VALUES_CHECKS_H
#define PROTO_MODEL_VALUES_CHECKS_H

#include "proto/model/url/url.h"

enum { ID_MAX_BYTES = 64 };

/* ST_INVALID_FIELD, in a sentence that starts with the field's name. */
status_t field_refuse(problem_t *problem, const char *field, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Any other refusal that one field is the cause of. */
status_t field_fail(problem_t *problem, status_t status, const char *field, const char *detail);

/* Checks an id that Shortwire generated and uses in keys: not empty, short and printable. */
status_t id_check(const char *field, slice_t id, problem_t *problem);
/* A line of a user's text, which may be empty. */
status_t label_check(const char *field, slice_t text, size_t max_bytes, problem_t *problem);
/* The same with a limit in code points, for text that a form limits. */
status_t label_check_characters(const char *field, slice_t text, size_t most, problem_t *problem);
/* Normalises a typed URL in place. One whose ptr is NULL is refused as missing. */
status_t destination_normalise(arena_t *arena, const char *field, const url_policy_t *policy,
                               slice_t *url, problem_t *problem);
/* A URL as url_normalise gives it. */
status_t destination_check(const char *field, slice_t url, problem_t *problem);

#endif
