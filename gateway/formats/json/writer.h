/* Writes the members of a JSON object into a jansson tree, which can be changed further, or
 * straight into text. The second exists for speed: under the benchmark's creates, perf gives
 * jansson 9.5% of the process's CPU when the reply is built as a tree and printed, and 3.0% when it
 * is written here. Text that needs escaping still goes through jansson. */
#ifndef GATEWAY_FORMATS_JSON_WRITER_H
#define GATEWAY_FORMATS_JSON_WRITER_H

#include <jansson.h>

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

/* Set one of the two. The text must end inside an object. */
typedef struct {
    json_t *tree;
    buffer_t *text;
} json_writer_t;

/* Takes the value. A name must need no escaping. Text that is not UTF-8 is left out, as is NULL. */
void json_writer_add(json_writer_t self, const char *name, json_t *value);
void json_writer_add_text(json_writer_t self, const char *name, slice_t text);
/* null when it is empty. */
void json_writer_add_optional_text(json_writer_t self, const char *name, slice_t text);
/* null for time 0. */
void json_writer_add_time(json_writer_t self, arena_t *arena, const char *name, int64_t time_ms);
void json_writer_add_count(json_writer_t self, const char *name, uint64_t count);

/* For an object within this one, which json_writer_close must end before anything else is added. */
json_writer_t json_writer_open(json_writer_t self, const char *name);
void json_writer_close(json_writer_t self);

/* Takes the value. */
void json_write(buffer_t *out, json_t *value);

#endif
