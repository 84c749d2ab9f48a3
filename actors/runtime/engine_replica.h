/* What an engine offers to the replica that runs it. All of it is for the writer's thread. */
#ifndef ACTORS_RUNTIME_ENGINE_REPLICA_H
#define ACTORS_RUNTIME_ENGINE_REPLICA_H

#include "actors/runtime/engine.h"

/* These are called before and after the commit of each group that has changes. If `before_commit`
 * fails, there is no commit. Either failure leaves the group's writes in doubt. */
typedef struct {
    void *context;
    status_t (*before_commit)(void *context, const log_batch_t *batch, problem_t *problem);
    status_t (*after_commit)(void *context, bool is_committed, problem_t *problem);
} commit_hooks_t;

void engine_set_commit_hooks(engine_t *self, commit_hooks_t hooks);
/* Sets until when, on the steady clock, it answers every read, and until when it answers stale
 * reads for redirects. */
void engine_set_lease(engine_t *self, int64_t lease_ends_ms, int64_t stale_reads_until_ms);

/* Serves a request outside any group, with that handler and that state instead of the actor's. */
void engine_answer(engine_t *self, queued_request_t *queued, handler_fn *handle, void *state);
/* Answers ST_UNAVAILABLE, with that cause. */
void engine_refuse(engine_t *self, queued_request_t *queued, bool try_again, const char *cause);

/* Takes the outcome of a write. */
void engine_note_write(engine_t *self, status_t status, const problem_t *problem);
/* Also brings up to date what DISK_STATUS answers. */
disk_state_t engine_check_disk(engine_t *self);
/* What DISK_STATUS answers while the disk itself is healthy; nothing if its status is ST_OK. */
void engine_set_disk_notice(engine_t *self, const problem_t *notice);
/* While they are low, the primary takes only the writes that may use the reserve. */
void engine_note_low_followers(engine_t *self, bool are_low);
/* While this is on, --min-free-mb refuses no write. */
void engine_use_reserve(engine_t *self, bool is_on);

view_t engine_view(engine_t *self, arena_t *arena, problem_t *problem);
/* As batches_store, journal_keep_from and store_replace. */
status_t engine_store(engine_t *self, const log_batch_t *committed, bool was_staged,
                      const log_batch_t *staged, problem_t *problem);
void engine_keep_log_from(engine_t *self, uint64_t index);
status_t engine_replace_store(engine_t *self, const char *incoming, const char *keep_as,
                              problem_t *problem);

#endif
