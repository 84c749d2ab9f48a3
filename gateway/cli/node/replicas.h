/* What a process does about etcd as it starts. */
#ifndef GATEWAY_CLI_NODE_REPLICAS_H
#define GATEWAY_CLI_NODE_REPLICAS_H

#include "proto/base/settings.h"
#include "proto/model/roster.h"

status_t replicas_check_settings(const settings_t *settings, problem_t *problem);

/* The group of the role in that directory; empty for none. serve numbers its shards' groups. */
const char *replicas_group_of(unsigned roles, const settings_t *settings, role_t role,
                              const char *path, arena_t *arena);
slice_t replicas_zone(const settings_t *settings, arena_t *arena);

/* Whether a serve or directory with no data is to join a deployment that exists; if so, how many
 * shards serve runs. ST_UNAVAILABLE while etcd is away. */
status_t replicas_look_around(unsigned roles, const settings_t *settings, bool *is_joining,
                              int64_t *shards, problem_t *problem);

#endif
