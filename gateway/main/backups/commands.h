#ifndef GATEWAY_MAIN_BACKUPS_COMMANDS_H
#define GATEWAY_MAIN_BACKUPS_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t backup_command, restore_command, check_command;

#endif
