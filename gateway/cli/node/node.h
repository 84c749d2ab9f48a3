/* A process that runs one role, or all of them. */
#ifndef GATEWAY_CLI_NODE_NODE_H
#define GATEWAY_CLI_NODE_NODE_H

#include "proto/base/settings.h"

/* Runs the roles (FOR_ALL is serve) until SIGTERM or SIGINT, and then drains. */
status_t node_run(unsigned roles, const settings_t *settings, problem_t *problem);

#endif
