/* What a backup reads: a snapshot, which is checkpoints of every member that together make one
 * consistent state of the deployment, and every member's change log. */
#ifndef GATEWAY_SERVICE_BACKUPS_H
#define GATEWAY_SERVICE_BACKUPS_H

#include "gateway/service/operation.h"

typedef struct {
    uint64_t id; /* when it began, in Unix microseconds */
    uint64_t deployment;
    member_list_t members;     /* the directory first */
    checkpoint_t *checkpoints; /* one for each */
} snapshot_t;

/* It has everything that was acknowledged before the call. */
status_t snapshot_take(const operation_t *operation, snapshot_t *self);
/* Tells the members that the backup is still reading its checkpoints. */
status_t snapshot_keep(const operation_t *operation, const checkpoint_request_t *request);

/* Every member but the shards that are drained, the directory first. */
member_list_t snapshot_members(const cluster_t *cluster, arena_t *arena);

/* Sends each the same request, and names the first that fails. `replies` may be NULL. */
status_t snapshot_ask(const operation_t *operation, member_list_t members, message_type_t type,
                      const checkpoint_request_t *request, void *replies);

/* For a continuous backup. A member that does not answer fails only its own page. */
status_t changes_read_round(const operation_t *operation, const changes_poll_t *poll,
                            changes_round_t *round);

#endif
