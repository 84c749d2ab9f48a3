/* What an engine offers to the replica that runs it. All of it is for the writer's thread. */
#ifndef ACTORS_RUNTIME_ENGINE_REPLICA_H
#define ACTORS_RUNTIME_ENGINE_REPLICA_H

#include "actors/runtime/engine.h"

/* Asked about each group that has changes, before and after its commit. If `seek` fails there is no
 * commit. Either failure leaves the group's writes in doubt. */
typedef struct {
    void *context;
    status_t (*seek)(void *context, const log_batch_t *batch, problem_t *problem);
    status_t (*conclude)(void *context, bool is_committed, problem_t *problem);
} consent_t;

void engine_require_consent(engine_t *self, consent_t consent);
/* Until when, on the steady clock, it answers every read; and until when at least redirects. */
void engine_set_lease(engine_t *self, int64_t lease_ends_ms, int64_t stands_in_until_ms);

/* Serves a job outside any group, with that handler and that state instead of the actor's. */
void engine_answer(engine_t *self, job_t *job, handler_fn *handle, void *state);
/* ST_UNAVAILABLE, with that cause. */
void engine_turn_away(engine_t *self, job_t *job, bool try_again, const char *cause);

/* Takes the outcome of a write. */
void engine_note_write(engine_t *self, status_t status, const problem_t *problem);
/* Also brings up to date what DISK_STATUS answers. */
disk_state_t engine_check_disk(engine_t *self);
/* What DISK_STATUS answers while the disk itself is healthy; nothing if its status is ST_OK. */
void engine_set_disk_notice(engine_t *self, const problem_t *notice);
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
