/* What a command declares about itself, and what it is given when it runs. */
#ifndef GATEWAY_CLI_COMMANDS_COMMAND_H
#define GATEWAY_CLI_COMMANDS_COMMAND_H

#include "proto/base/arena.h"
#include "proto/base/status.h"
#include "proto/codec/codec.h"

enum { COMMAND_MAX_FLAGS = 24, COMMAND_MAX_FIELDS = 32, COMMAND_MAX_OPERANDS = 4 };

typedef struct {
    const char *name; /* without the dashes */
    /* NULL for a switch. If it ends in "...", the flag can be repeated, and commas join its values.
     */
    const char *placeholder;
    const char *help;
} command_flag_t;

typedef enum {
    FIELD_QUERY, /* a query parameter; the others go in the body */
    FIELD_TEXT,  /* or true, for a switch */
    FIELD_NUMBER,
    FIELD_LIST, /* separated by commas */
    FIELD_JSON,
    FIELD_SECRET, /* a file's first line, since other users can read a command line */
    FIELD_CLEAR,  /* names other flags, whose fields are sent as null */
} field_kind_t;

/* A flag whose value goes to the server under that name. */
typedef struct {
    command_flag_t flag;
    const char *name;
    field_kind_t kind;
} command_field_t;

typedef struct api_command api_command_t;
typedef struct invocation invocation_t;
typedef struct remote remote_t;

typedef struct {
    const char *name; /* one word, or a group and a word: "clicks tail" */
    const char *summary;
    const char *operands; /* "FILE [NAME]"; those in brackets may be left out */
    const char *examples; /* one a line, each without "shortwire NAME" */
    command_flag_t flags[COMMAND_MAX_FLAGS];
    command_field_t fields[COMMAND_MAX_FIELDS + 1]; /* ending with one that has no flag */
    const api_command_t *api;                       /* the route that they are for */
    bool is_remote; /* talks to a running server, and takes `remote_flags` too */
    unsigned roles; /* runs these roles, and takes their settings instead of flags and operands */
    status_t (*run)(invocation_t *invocation);
} command_t;

struct invocation {
    const command_t *const *commands; /* all, ending with NULL */
    const command_t *command;
    char *const *words; /* those after the command's name, ending with NULL */
    const char *operands[COMMAND_MAX_OPERANDS]; /* NULL when left out */
    const char *values[COMMAND_MAX_FIELDS + 2 * COMMAND_MAX_FLAGS];
    text_list_t repeats[COMMAND_MAX_FIELDS + 2 * COMMAND_MAX_FLAGS]; /* the same, not joined */
    remote_t *remote;
    arena_t *arena;
    problem_t *problem;
};

static inline bool command_flag_repeats(const command_flag_t *self) {
    return slice_ends_with(slice_of(self->placeholder), SLICE("..."));
}

/* The command's own flags and then the shared ones; NULL after the last. */
const command_flag_t *command_flag_at(const command_t *self, size_t index);

/* The first word of its name. */
slice_t command_group(const command_t *self);
/* In a list of all commands: the next one whose first word differs, or the end. */
const command_t *const *command_group_end(const command_t *const *first);
/* Whether its group's word alone runs it. */
bool command_is_default(const command_t *self);

/* Sorts the words into flags and operands. */
status_t invocation_parse(invocation_t *self);

/* The value of a flag that the command declares. NULL unless given; "true" for a switch. */
const char *invocation_flag(const invocation_t *self, const char *name);
/* Each value of a flag that can be repeated, for values that may hold commas. */
text_list_t invocation_repeats(const invocation_t *self, const char *name);
/* Leaves `number` alone unless the flag is given. */
status_t invocation_number(const invocation_t *self, const char *name, int64_t min, int64_t max,
                           int64_t *number);

#endif
