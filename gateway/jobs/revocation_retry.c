#include "gateway/jobs/revocation_retry.h"

#include "gateway/service/abuse/revoke.h"
#include "proto/base/thread.h"

enum { PAUSE_MS = 500 };

struct settler {
    gateway_t *gateway;
    worker_t *worker;
    arena_t arena;
    revocation_list_t waiting;
};

static void collect(slice_t record, void *context) {
    settler_t *self = context;
    revocation_t revocation;
    if (DECODE(&self->arena, revocation, arena_copy(&self->arena, record), &revocation))
        LIST_ADD(&self->arena, self->waiting) = revocation;
}

static void settle_all(settler_t *self) {
    gateway_t *gateway = self->gateway;
    self->waiting = (revocation_list_t){0};
    mirror_visit(gateway->mirror, account_key(&self->arena, ACCOUNT_UNSETTLED, SLICE("")), collect,
                 self);
    metric_set(gateway->metrics, METRIC_REVOCATIONS_UNSETTLED, (int64_t)self->waiting.count);
    for (size_t i = 0; i < self->waiting.count && !worker_should_stop(self->worker); i++) {
        operation_t operation = operation_of_system(gateway, &self->arena, &(problem_t){0});
        revocation_settle(&operation, &self->waiting.items[i]);
    }
    arena_reset(&self->arena);
}

static void run(void *context) {
    settler_t *self = context;
    while (worker_pause(self->worker, PAUSE_MS))
        settle_all(self);
}

settler_t *settler_start(gateway_t *gateway) {
    settler_t *self = memory_new(sizeof *self);
    self->gateway = gateway;
    worker_start(&self->worker, "sw-settler", run, self);
    return self;
}

void settler_stop(settler_t **self_p) {
    settler_t *self = *self_p;
    if (!self)
        return;
    worker_stop(&self->worker);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}
