/* How a data directory first joins or creates a group, and how a lost group is recreated. */
#ifndef ACTORS_REPLICA_JOINING_H
#define ACTORS_REPLICA_JOINING_H

#include "proto/client/etcd/rosters.h"
#include "storage/core/identity.h"
#include "storage/replica/replica_state.h"

typedef struct {
    identity_t *identity;
    replica_state_t *state;
    const char *group; /* empty for none */
    uint64_t log_epoch;
    bool has_data;
    slice_t endpoint;
    uint64_t recover_epoch;
    bool is_founder; /* set when this directory has just become the group's first replica */
} joining_t;

/* Loads the replica's state, and refuses a directory of another group. */
status_t joining_check(const joining_t *self, problem_t *problem);

/* Founds the group with this directory's data, or gives an empty directory the group's identity.
 * Asks etcd only the first time. After ST_UNAVAILABLE or ST_CHANGED, try again. */
status_t joining_try(joining_t *self, etcd_t *etcd, arena_t *arena, problem_t *problem);

#endif
