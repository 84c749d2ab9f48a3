/* What one replica stores about itself, in the text file `replica` in its data directory. It is
 * kept outside the database, which may be replaced by a copy of another replica's. The empty file
 * `in-group` beside it makes the loss of that file detectable. */
#ifndef STORAGE_REPLICA_REPLICA_STATE_H
#define STORAGE_REPLICA_REPLICA_STATE_H

#include "proto/base/status.h"
#include "proto/model/cluster/roster.h"

#define REPLICA_STATE_FILE "replica"

typedef struct {
    char group[GROUP_NAME_MAX_BYTES + 1];
    uint64_t id;
    /* The highest seen; lower epochs are ignored. It is 0 until the replica has enrolled. */
    uint64_t epoch;
    uint64_t starts;
} replica_state_t;

/* Zeroed when the directory is in no group, and after ST_CORRUPT. */
status_t replica_state_load(const char *directory, replica_state_t *self, problem_t *problem);
status_t replica_state_save(const char *directory, const replica_state_t *self, problem_t *problem);
/* Leaves the directory in no group. */
status_t replica_state_forget(const char *directory, problem_t *problem);

#endif
