/* shortwire cluster status and shortwire cluster drain */
#ifndef GATEWAY_CLI_CLUSTER_CLUSTER_H
#define GATEWAY_CLI_CLUSTER_CLUSTER_H

#include "gateway/cli/commands/command.h"

extern const command_t cluster_status_command;
extern const command_t cluster_drain_command;

#endif
