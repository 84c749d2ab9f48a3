/* What the files of the engine share. */
#ifndef ACTORS_RUNTIME_ENGINE_STATE_H
#define ACTORS_RUNTIME_ENGINE_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "actors/runtime/engine_replica.h"

struct engine {
    const actor_t *actor;
    const identity_t *identity;
    const settings_t *settings;
    store_t *store;
    journal_t *journal;
    checkpoints_t *checkpoints;
    backup_followers_t *backup_followers;
    uint64_t replicas_need_index; /* of the log; 0 for none */
    metrics_t *metrics;
    admission_t *admission;
    client_t *client; /* NULL until engine_follow_cluster */
    void *state;
    int64_t rest_ms; /* what the last tick asked for */

    struct {
        disk_state_t state;
        problem_t failure; /* of the last write that failed */
        int64_t failed_until_ms;
        problem_t notice;
        pthread_mutex_t lock; /* for `problem` */
        problem_t problem;
    } disk;

    consent_t consent;
    _Atomic int64_t lease_ends_ms, stands_in_until_ms;
};

status_t engine_refresh_state(engine_t *self, bool is_replayed, int64_t now_ms, problem_t *problem);
/* Makes the reply from the job's status. */
void engine_finish(job_t *job, position_t position);

/* As the writer last found it. Any thread may ask. */
disk_status_t engine_disk_status(engine_t *self, arena_t *arena);

/* Whether it is alone, or a primary that no other can have overtaken. */
bool engine_has_lease(const engine_t *self);
bool engine_serves_without_lease(const job_t *job);
/* Turns the outcome of a read into what a replica without the lease may say. */
void engine_qualify_read(const engine_t *self, job_t *job);

#endif
