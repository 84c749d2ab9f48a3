/* A process that runs one role, or all of them. */
#ifndef GATEWAY_MAIN_NODE_NODE_H
#define GATEWAY_MAIN_NODE_NODE_H

#include "proto/config/settings.h"

/* Runs the roles (FOR_ALL is serve) until SIGTERM or SIGINT, and then drains. It fills in
 * `settings->memory`. */
status_t node_run(unsigned roles, settings_t *settings, problem_t *problem);

#endif
