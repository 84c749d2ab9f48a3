/* A reply in the shapes that YOURLS gives. */
#ifndef GATEWAY_API_YOURLS_ANSWER_H
#define GATEWAY_API_YOURLS_ANSWER_H

#include <jansson.h>

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/status.h"

typedef struct {
    int http_status;
    json_t *fields; /* strings, whole numbers and objects of those, under names of ours */
    slice_t simple; /* all that format=simple sends */
} answer_t;

answer_t answer_of_problem(arena_t *arena, const problem_t *problem);

void answer_write_xml(const answer_t *self, buffer_t *out);

#endif
