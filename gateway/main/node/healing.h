/* A replica that finds its files damaged or missing as it starts sets them aside, and starts empty.
 * It then loads its data from the others, like any new replica. */
#ifndef GATEWAY_MAIN_NODE_HEALING_H
#define GATEWAY_MAIN_NODE_HEALING_H

#include "gateway/main/node/state.h"

/* Before the layout is found: deals with the small files, and with serve's subdirectories. */
status_t healing_prepare(node_t *node);

/* For a role's directory that nobody has open, with the damage in the node's problem. Fails with
 * that, and changes nothing, unless the group has another replica in sync. */
status_t healing_start_empty(node_t *node, role_t role, const char *path);

#endif
