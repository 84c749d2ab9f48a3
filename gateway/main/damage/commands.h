#ifndef GATEWAY_MAIN_DAMAGE_COMMANDS_H
#define GATEWAY_MAIN_DAMAGE_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t repair_command;

#endif
