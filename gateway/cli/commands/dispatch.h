/* From the words of a command line to an exit status. */
#ifndef GATEWAY_CLI_COMMANDS_DISPATCH_H
#define GATEWAY_CLI_COMMANDS_DISPATCH_H

#include "gateway/cli/commands/command.h"

/* Both lists end with NULL, and `words` lacks the program's name. Returns 0, 1 after a failure, or
 * 2 when what was typed is at fault. */
int dispatch(const command_t *const *commands, char *const *words);

#endif
