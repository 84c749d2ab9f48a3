/* Which server a command talks to, and with which key. */
#ifndef GATEWAY_CLI_REMOTE_TARGET_H
#define GATEWAY_CLI_REMOTE_TARGET_H

#include "gateway/cli/commands/command.h"

/* Those that every remote command takes, ending with one that has no name. */
extern const command_flag_t remote_flags[];

typedef struct {
    const char *url; /* without a final slash */
    const char *key;
    bool is_on_this_machine;
} target_t;

/* Flags go before variables, and those before ./data. An admin key that was only found in a data
 * directory is paired with no other server than the one that is running there now. ST_UNAVAILABLE
 * means that there is none. */
status_t target_find(const invocation_t *invocation, arena_t *arena, target_t *self);

#endif
