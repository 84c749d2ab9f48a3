/* Lines from a file or standard input, in fixed memory, without being held up by a slow pipe. */
#ifndef GATEWAY_CLI_COMMANDS_INPUT_H
#define GATEWAY_CLI_COMMANDS_INPUT_H

#include "proto/base/buffer.h"
#include "proto/base/status.h"

/* Of a longer line, only this much is kept. */
enum { INPUT_LINE_MAX_BYTES = 64 * 1024 };

typedef struct {
    const char *name;
    uint64_t size;   /* 0 when unknown */
    uint64_t offset; /* the bytes that have been taken */
    bool has_ended;

    int file;
    buffer_t block, line;
    slice_t unread; /* of the block */
    bool has_begun;
} input_t;

/* The path "-" is standard input. Close it whatever the result. */
status_t input_open(input_t *self, const char *path, problem_t *problem);
void input_close(input_t *self);

/* Gives the next line without its line feed, valid until the next call. `line->ptr` is NULL when
 * none was whole by `until_ms` on the steady clock, or at the end. A UTF-8 byte order mark is
 * dropped; compressed or UTF-16 input is refused. */
status_t input_next_line(input_t *self, int64_t until_ms, slice_t *line, problem_t *problem);

#endif
