/* A replica that finds its files damaged or missing as it starts sets them aside, and starts empty.
 * It then loads its data from the others, like any new replica. */
#ifndef GATEWAY_MAIN_NODE_DAMAGED_REPLICA_H
#define GATEWAY_MAIN_NODE_DAMAGED_REPLICA_H

#include "gateway/main/node/state.h"

/* Call this before layout_find. It handles damaged identity and replica files, and missing
 * subdirectories of serve. */
status_t damaged_replicas_reset(node_t *node);

/* Empties a role's directory that nobody has open, whose damage is in the node's problem. Unless
 * the group has another replica in sync, it fails with that problem and changes nothing. */
status_t damaged_replica_start_empty(node_t *node, role_t role, const char *path);

#endif
