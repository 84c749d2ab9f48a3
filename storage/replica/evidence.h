/* The damaged files of a replica. They are kept in a subdirectory of its data directory, which has
 * the layout of a data directory itself, so that `check` and `repair` can be run on it. */
#ifndef STORAGE_REPLICA_EVIDENCE_H
#define STORAGE_REPLICA_EVIDENCE_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

/* Makes an empty subdirectory for it, after deleting all the earlier ones but the newest. */
status_t evidence_make(const char *directory, int64_t now_ms, arena_t *arena, const char **path,
                       problem_t *problem);

/* Moves the database and the files that name the replica there, which leaves the directory as good
 * as new. `path` is NULL if there were none. */
status_t evidence_take_all(const char *directory, int64_t now_ms, arena_t *arena, const char **path,
                           problem_t *problem);

/* Deletes all but the newest. */
status_t evidence_trim(const char *directory, problem_t *problem);

/* The damage without the remedy that follows it, which is for a member without replicas. */
slice_t evidence_cause(const problem_t *damage);

/* NULL when there is none. */
const char *evidence_newest(const char *directory, arena_t *arena);

#endif
