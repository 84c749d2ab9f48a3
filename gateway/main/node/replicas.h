/* What a process does about etcd as it starts. */
#ifndef GATEWAY_MAIN_NODE_REPLICAS_H
#define GATEWAY_MAIN_NODE_REPLICAS_H

#include "proto/config/settings.h"
#include "proto/model/cluster/roster.h"

status_t replicas_check_settings(const settings_t *settings, problem_t *problem);

/* The group of the role in that directory; empty for none. serve numbers its shards' groups. */
const char *replicas_group_of(unsigned roles, const settings_t *settings, role_t role,
                              const char *path, arena_t *arena);
slice_t replicas_zone(const settings_t *settings, arena_t *arena);

/* For a serve or directory with no data: the groups that it is to join, by the names of serve's
 * subdirectories. None if it founds the deployment. ST_UNAVAILABLE while etcd is away. */
status_t replicas_find_groups(unsigned roles, const settings_t *settings, arena_t *arena,
                              text_list_t *replicated, problem_t *problem);

#endif
