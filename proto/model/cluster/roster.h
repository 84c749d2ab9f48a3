/* A group of replicas, as its one key in etcd has it. To everyone else the group is a single member
 * of the deployment. */
#ifndef PROTO_MODEL_CLUSTER_ROSTER_H
#define PROTO_MODEL_CLUSTER_ROSTER_H

#include "proto/codec/codec.h"
#include "proto/config/role.h"

enum { REPLICAS_MAX = 9, REMOVED_KEPT = 32, GROUP_NAME_MAX_BYTES = 64 };

/* clang-format off */
#define REPLICA_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, text, endpoint) \
    F(R, 3, text, zone) \
    F(R, 4, u64, starts)     /* how often it has started: a disk that counts fewer is an old copy */ \
    F(R, 5, flag, is_in_sync) /* it has every committed change, and only such a one is promoted */
RECORD(replica, REPLICA_FIELDS);
LIST(replica);

#define ROSTER_FIELDS(F, R) \
    F(R, 1, u64, role) \
    F(R, 2, text, group) \
    F(R, 3, u64, member) \
    F(R, 4, u64, deployment)     /* as the first replica knew it; may be 0 */ \
    F(R, 5, u64, epoch)          /* rises whenever a replica becomes primary, also again */ \
    F(R, 6, u64, version)        /* rises with every change */ \
    F(R, 7, u64, primary) \
    F(R, 8, replica_list, replicas) \
    F(R, 9, flag, was_redundant) /* two have been in sync */ \
    F(R, 10, u64, handed_over_by) /* the last primary, if it gave its place up */ \
    F(R, 11, u64_list, removed)
RECORD(roster, ROSTER_FIELDS);
LIST(roster);
/* clang-format on */

/* NULL when there is none. */
replica_t *roster_replica(const roster_t *self, uint64_t id);
bool roster_is_in_sync(const roster_t *self, uint64_t id);
size_t roster_count_in_sync(const roster_t *self);
bool roster_has_removed(const roster_t *self, uint64_t id);
bool roster_is_newer(const roster_t *self, const roster_t *other);

/* Whether the roster is well formed. It may come from etcd or from a peer. */
bool roster_is_valid(const roster_t *self);
/* Letters, digits, dots, hyphens and underscores; for groups and zones. */
bool group_name_is_valid(slice_t name);

/* Shares nothing with the original, and its lists can be added to. */
roster_t roster_copy(arena_t *arena, const roster_t *self);

#endif
