/* shortwire import and shortwire export */
#ifndef GATEWAY_CLI_FILES_COMMANDS_H
#define GATEWAY_CLI_FILES_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t import_command, export_command;

#endif
