#include "actors/runtime/engine_state.h"
#include "proto/base/clock.h"
#include "storage/replica/batches.h"

void engine_set_commit_hooks(engine_t *self, commit_hooks_t hooks) {
    self->hooks = hooks;
}

void engine_set_lease(engine_t *self, int64_t lease_ends_ms, int64_t stale_reads_until_ms) {
    self->lease_ends_ms = lease_ends_ms;
    self->stale_reads_until_ms = stale_reads_until_ms;
}

bool engine_has_lease(const engine_t *self) {
    int64_t ends_ms = self->lease_ends_ms;
    return ends_ms == INT64_MAX || clock_steady_ms() < ends_ms;
}

static void refuse(const engine_t *self, queued_request_t *queued, bool try_again,
                   const char *cause) {
    queued->status = problem_set(&queued->problem, ST_UNAVAILABLE, "the %s %s",
                                 role_name(self->actor->role), cause);
    queued->try_again = try_again;
}

void engine_refuse(engine_t *self, queued_request_t *queued, bool try_again, const char *cause) {
    refuse(self, queued, try_again, cause);
    engine_finish(queued, (position_t){0});
}

/* A checkpoint exists only in the process that made it, so that one must answer for it. */
static bool is_about_checkpoint(uint64_t type) {
    return type == MSG_CHECKPOINT_KEEP || type == MSG_CHECKPOINT_SUM ||
           type == MSG_CHECKPOINT_READ || type == MSG_CHECKPOINT_DROP;
}

bool engine_serves_without_lease(const queued_request_t *queued) {
    return is_about_checkpoint(queued->request.type) ||
           (queued->request.type == MSG_LINK_RESOLVE && queued->request.may_be_stale);
}

void engine_restrict_stale_read(const engine_t *self, queued_request_t *queued) {
    if (is_about_checkpoint(queued->request.type))
        return;
    /* A follower may lag, so it can say where a link leads, but not that there is no such link. */
    queued->is_stale = queued->status == ST_OK && clock_steady_ms() < self->stale_reads_until_ms;
    if (!queued->is_stale)
        refuse(self, queued, true, "is failing over to another replica; try again shortly");
}

view_t engine_view(engine_t *self, arena_t *arena, problem_t *problem) {
    return (view_t){.store = self->store, .arena = arena, .problem = problem};
}

status_t engine_store(engine_t *self, const log_batch_t *committed, bool was_staged,
                      const log_batch_t *staged, problem_t *problem) {
    int64_t now_ms = clock_wall_ms();
    status_t status = batches_store(self->journal, committed, was_staged, staged, now_ms, problem);
    metric_add(self->metrics, METRIC_COMMIT_FAILURES, status != ST_OK);
    TRY(status);
    return committed->changes.count ? engine_refresh_state(self, true, now_ms, problem) : ST_OK;
}

void engine_keep_log_from(engine_t *self, uint64_t index) {
    self->replicas_need_index = index;
}

status_t engine_replace_store(engine_t *self, const char *incoming, const char *keep_as,
                              problem_t *problem) {
    TRY(store_replace(self->store, incoming, keep_as, problem));
    TRY(journal_find_end(self->journal, problem));
    return engine_refresh_state(self, true, clock_wall_ms(), problem);
}
