/* shortwire clicks ... */
#ifndef GATEWAY_CLI_CLICKS_COMMANDS_H
#define GATEWAY_CLI_CLICKS_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t clicks_tail_command, clicks_export_command, clicks_replay_command,
    clicks_rebuild_command;

#endif
