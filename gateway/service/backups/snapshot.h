/* Checkpoints of every member that together make one consistent state of the deployment. */
#ifndef GATEWAY_SERVICE_BACKUPS_SNAPSHOT_H
#define GATEWAY_SERVICE_BACKUPS_SNAPSHOT_H

#include "gateway/service/operation.h"

/* For each request about a checkpoint. Making one waits for a flush. */
enum { SNAPSHOT_ASK_MS = 25000 };

typedef struct {
    uint64_t id; /* when it began, in Unix microseconds */
    uint64_t deployment;
    member_list_t members;     /* the directory first */
    checkpoint_t *checkpoints; /* one for each */
} snapshot_t;

/* It has everything that was acknowledged before the call. */
status_t snapshot_take(const operation_t *operation, snapshot_t *self);

/* Every member but the shards that are drained, the directory first. */
member_list_t snapshot_members(const cluster_t *cluster, arena_t *arena);

/* ST_UNAVAILABLE until every role has joined. */
status_t snapshot_check_roles(const cluster_t *cluster, problem_t *problem);

/* Sends each the same request, and names the first that fails. `replies` may be NULL. */
status_t snapshot_ask(const operation_t *operation, member_list_t members, message_type_t type,
                      const checkpoint_request_t *request, void *replies);

#endif
