/* What a command declares about itself, and what it is given when it runs. */
#ifndef GATEWAY_CLI_COMMANDS_COMMAND_H
#define GATEWAY_CLI_COMMANDS_COMMAND_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

enum { COMMAND_MAX_FLAGS = 24, COMMAND_MAX_OPERANDS = 4 };

typedef struct {
    const char *name;        /* without the dashes */
    const char *placeholder; /* NULL for a switch */
    const char *help;
} command_flag_t;

typedef struct invocation invocation_t;
typedef struct remote remote_t;

typedef struct {
    const char *name; /* one word, or a group and a word: "clicks tail" */
    const char *summary;
    const char *operands; /* "FILE [NAME]"; those in brackets may be left out */
    const char *examples; /* one a line, each without "shortwire NAME" */
    command_flag_t flags[COMMAND_MAX_FLAGS];
    bool is_remote; /* talks to a running server, and takes `remote_flags` too */
    unsigned roles; /* runs these roles, and takes their settings instead of flags and operands */
    /* The exit status is 2 for a status that HTTP would answer with 400, and 1 for any other. */
    status_t (*run)(invocation_t *invocation);
} command_t;

struct invocation {
    const command_t *command;
    char *const *words; /* those after the command's name, ending with NULL */
    const char *operands[COMMAND_MAX_OPERANDS]; /* NULL when left out */
    const char *values[2 * COMMAND_MAX_FLAGS];
    remote_t *remote;
    arena_t *arena;
    problem_t *problem;
};

/* The command's own flags and then the shared ones; NULL after the last. */
const command_flag_t *command_flag_at(const command_t *self, size_t index);

/* Sorts the words into flags and operands. */
status_t invocation_parse(invocation_t *self);

/* The value of a flag that the command declares. NULL unless given; "true" for a switch. */
const char *invocation_flag(const invocation_t *self, const char *name);
/* Leaves `number` alone unless the flag is given. */
status_t invocation_number(const invocation_t *self, const char *name, int64_t min, int64_t max,
                           int64_t *number);

#endif
