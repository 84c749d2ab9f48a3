#include "actors/jobs/job.h"

bool job_should_stop(const job_t *self) {
    return thread_should_stop(self->thread) || clock_steady_ms() >= self->held_until_ms;
}

bool job_pause(job_t *self, int64_t duration_ms) {
    thread_pause(self->thread, duration_ms);
    return !job_should_stop(self);
}

status_t job_ask(const job_t *self, arena_t *arena, exchange_t *exchange) {
    return client_ask(self->host->client, arena, exchange, self->host->settings->actor_timeout_ms,
                      NULL);
}

typedef struct {
    arena_t *arena;
    bytes_list_t records;
} copier_t;

static void copy_record(slice_t record, void *context) {
    copier_t *self = context;
    slice_t copy = arena_copy(self->arena, record);
    LIST_ADD(self->arena, self->records) = copy;
}

bytes_list_t job_records(const job_t *self, arena_t *arena, char kind) {
    copier_t copier = {.arena = arena};
    directory_cache_visit(self->host->screener->directory_cache, slice_at(&kind, 1), copy_record,
                          &copier);
    return copier.records;
}
