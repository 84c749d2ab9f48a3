/* From the words of a command line to an exit status. */
#ifndef GATEWAY_CLI_COMMANDS_DISPATCH_H
#define GATEWAY_CLI_COMMANDS_DISPATCH_H

#include "gateway/cli/commands/command.h"

/* Both lists end with NULL, and `words` lacks the program's name. The commands of a group stand
 * together. Returns one of the exit statuses in docs/command-line.md. */
int dispatch(const command_t *const *commands, char *const *words);

#endif
