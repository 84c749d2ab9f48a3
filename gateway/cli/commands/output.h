/* Writing to standard output, or to a file that appears under its name only once it is whole. */
#ifndef GATEWAY_CLI_COMMANDS_OUTPUT_H
#define GATEWAY_CLI_COMMANDS_OUTPUT_H

#include <stdio.h>

#include "proto/base/arena.h"
#include "proto/base/status.h"

typedef struct {
    const char *path; /* NULL for standard output */
    const char *name; /* of what is being written */
    bool is_file;     /* a regular one; what goes into a pipe may well land on the terminal */
    bool has_content;

    problem_t *problem;
    FILE *file;
    bool is_draft; /* which takes the path's place once it is whole */
} output_t;

/* NULL or "-" is standard output. */
status_t output_open(output_t *self, const char *path, arena_t *arena, problem_t *problem);
status_t output_write(output_t *self, slice_t bytes);
/* `status` is that of the work so far. After a failure, what was written stays under `name`. */
status_t output_close(output_t *self, status_t status);

#endif
