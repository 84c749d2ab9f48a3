#include "actors/jobs/abuse/revocation_retry.h"

#include "proto/base/thread.h"

enum { PAUSE_MS = 500 };

struct revocation_retry {
    screener_t *screener;
    metrics_t *metrics;
    thread_t *thread;
    arena_t arena;
    revocation_list_t waiting;
};

static void collect(slice_t record, void *context) {
    revocation_retry_t *self = context;
    revocation_t revocation;
    if (DECODE(&self->arena, revocation, arena_copy(&self->arena, record), &revocation))
        LIST_ADD(&self->arena, self->waiting) = revocation;
}

static void settle_all(revocation_retry_t *self) {
    screener_t *screener = self->screener;
    self->waiting = (revocation_list_t){0};
    directory_cache_visit(screener->directory_cache,
                          account_key(&self->arena, ACCOUNT_UNSETTLED, SLICE("")), collect, self);
    metric_set(self->metrics, METRIC_REVOCATIONS_UNSETTLED, (int64_t)self->waiting.count);
    for (size_t i = 0; i < self->waiting.count && !thread_should_stop(self->thread); i++) {
        screener_settle(screener, &self->arena, &self->waiting.items[i]);
    }
    arena_reset(&self->arena);
}

static void run(void *context) {
    revocation_retry_t *self = context;
    while (thread_pause(self->thread, PAUSE_MS))
        settle_all(self);
}

revocation_retry_t *revocation_retry_start(screener_t *screener, metrics_t *metrics) {
    revocation_retry_t *self = memory_new(sizeof *self);
    self->screener = screener;
    self->metrics = metrics;
    thread_start(&self->thread, "sw-revocations", run, self);
    return self;
}

void revocation_retry_stop(revocation_retry_t **self_p) {
    revocation_retry_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}
