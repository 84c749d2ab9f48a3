/* A job is background work that runs once in a deployment. It works only through messages, and each
 * step must be safe to repeat: a process that was frozen finishes the request that it had begun,
 * although another has taken over. */
#ifndef ACTORS_JOBS_JOB_H
#define ACTORS_JOBS_JOB_H

#include "actors/jobs/job_table.h"
#include "actors/jobs/runner.h"
#include "proto/base/clock.h"

/* What a step may return in place of a pause. */
enum {
    JOB_AWAIT_CLUSTER = -1, /* pause until the cluster record changes */
    JOB_FAILED = -2,        /* the process must stop, for the reason in `problem` */
};

typedef struct {
    const job_host_t *host;
    void *state; /* the job's own; starts zeroed */
    thread_t *thread;
    problem_t problem;
    _Atomic int64_t held_until_ms; /* on the steady clock */

    /* The next claim on the lease, which `watch` may change. */
    job_claim_t claim;
    /* The lease's request for a pass, or 0 if that is answered. A new one wakes the job. */
    _Atomic int64_t pass_wanted_ms;
    /* A step copies the request here once it has answered it. */
    _Atomic int64_t pass_finished_ms;
} job_t;

typedef struct {
    size_t state_size;
    /* Does some work on the job's own thread, and returns how long to pause. */
    int64_t (*step)(job_t *job, arena_t *arena);

    /* Each of the rest may be NULL. */
    bool (*is_configured)(const settings_t *settings);
    void (*begin)(job_t *job);
    void (*end)(job_t *job);
    /* Runs four times a second in every configured gateway, with or without the lease, on the
     * thread that sends the claims. It must not wait for an actor. */
    void (*watch)(job_t *job, arena_t *arena);
    bool runs_while_draining; /* requests that are under way may wait for its work */
} job_code_t;

#define JOB_AS_DECLARATION(code, name, place, metric) extern const job_code_t code;
JOBS(JOB_AS_DECLARATION)

/* Whether the process is stopping, or the lease has run out. A long step asks often. */
static inline bool job_should_stop(const job_t *self) {
    return thread_should_stop(self->thread) || clock_steady_ms() >= self->held_until_ms;
}

/* False when the job should stop. */
static inline bool job_pause(job_t *self, int64_t duration_ms) {
    return thread_pause(self->thread, duration_ms) && !job_should_stop(self);
}

/* These two are for jobs in a gateway. They use its timeout, and its copy of the directory. */
static inline status_t job_ask(const job_t *self, arena_t *arena, exchange_t *exchange) {
    return client_ask(self->host->client, arena, exchange, self->host->settings->actor_timeout_ms,
                      NULL);
}

static inline bytes_list_t job_records(const job_t *self, arena_t *arena, char kind) {
    return directory_cache_copy(self->host->screener->directory_cache, arena, slice_at(&kind, 1));
}

#endif
