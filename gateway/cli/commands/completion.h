/* shortwire completion bash */
#ifndef GATEWAY_CLI_COMMANDS_COMPLETION_H
#define GATEWAY_CLI_COMMANDS_COMPLETION_H

#include "gateway/cli/commands/command.h"

extern const command_t completion_bash_command;

#endif
