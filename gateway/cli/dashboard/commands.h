/* The commands that go with the dashboard. */
#ifndef GATEWAY_CLI_DASHBOARD_COMMANDS_H
#define GATEWAY_CLI_DASHBOARD_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t sign_in_command, demo_command;

#endif
