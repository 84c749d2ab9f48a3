/* Moves the damaged files of a replica into a subdirectory of its data directory. The subdirectory
 * has the layout of a data directory itself, so that `check` and `repair` can be run on it. */
#ifndef STORAGE_REPLICA_QUARANTINE_H
#define STORAGE_REPLICA_QUARANTINE_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

/* Makes a new, empty quarantine directory, after deleting all earlier ones but the newest. */
status_t quarantine_make(const char *directory, int64_t now_ms, arena_t *arena, const char **path,
                         problem_t *problem);

/* Moves the database and the replica's identity files into quarantine, which leaves the data
 * directory empty. `path` is NULL if there was nothing to move. */
status_t quarantine_take_all(const char *directory, int64_t now_ms, arena_t *arena,
                             const char **path, problem_t *problem);

/* Deletes every quarantine directory but the newest. */
status_t quarantine_trim(const char *directory, problem_t *problem);

/* Returns the description of the damage without STORE_REMEDY, which does not apply to replicas. */
slice_t quarantine_cause(const problem_t *damage);

/* Returns the path of the newest quarantine directory, or NULL. */
const char *quarantine_newest(const char *directory, arena_t *arena);

#endif
