/* The commands for what the API manages. Each table ends with one that has no name. */
#ifndef GATEWAY_CLI_RESOURCES_COMMANDS_H
#define GATEWAY_CLI_RESOURCES_COMMANDS_H

#include "gateway/cli/commands/command.h"

extern const command_t link_commands[];
extern const command_t stats_commands[];
extern const command_t qr_commands[];
extern const command_t key_commands[];
extern const command_t region_commands[];
extern const command_t replica_commands[];
extern const command_t domain_commands[];
extern const command_t tenant_commands[];
extern const command_t audit_commands[];
extern const command_t abuse_commands[];

#endif
