/* The text of --help. */
#ifndef GATEWAY_CLI_COMMANDS_HELP_H
#define GATEWAY_CLI_COMMANDS_HELP_H

#include <stdio.h>

#include "gateway/cli/commands/command.h"

/* Lists the commands of a group, or all if it is empty. `commands` ends with NULL. */
void help_list(FILE *out, const command_t *const *commands, const char *group);
void help_describe(const command_t *command);

#endif
