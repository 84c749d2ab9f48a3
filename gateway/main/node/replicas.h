/* What a process does about etcd as it starts. */
#ifndef GATEWAY_MAIN_NODE_REPLICAS_H
#define GATEWAY_MAIN_NODE_REPLICAS_H

#include "gateway/main/node/state.h"

status_t replicas_check_settings(const settings_t *settings, problem_t *problem);

/* The group of the role in that directory; empty for none. serve numbers its shards' groups. */
const char *replicas_group_of(node_t *node, role_t role, const char *path);
slice_t replicas_zone(const settings_t *settings, arena_t *arena);

/* For a serve or directory with no data: fills a text_list_t with the groups that it is to join, by
 * the names of serve's subdirectories. None if it founds the deployment. */
etcd_attempt_fn replicas_find_groups;

#endif
