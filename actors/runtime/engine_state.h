/* What the files of the engine share. */
#ifndef ACTORS_RUNTIME_ENGINE_STATE_H
#define ACTORS_RUNTIME_ENGINE_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "actors/runtime/engine_replica.h"

/* What the disk has room for in the present write group. */
typedef struct room {
    priority_t least;
    problem_t refusal; /* for a lower priority */
    bool is_reserve_used;
} room_t;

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

    room_t room;
    bool are_followers_low;

    commit_hooks_t hooks;
    _Atomic int64_t lease_ends_ms, stale_reads_until_ms;
};

status_t engine_refresh_state(engine_t *self, bool is_replayed, int64_t now_ms, problem_t *problem);
/* Encodes the reply from the request's status. */
void engine_finish(queued_request_t *queued, position_t position);

/* Sets `room`, at the start of a write group. */
void engine_measure_room(engine_t *self);
/* The disk's state as the writer last found it. Any thread may ask. */
disk_status_t engine_disk_status(engine_t *self, arena_t *arena);

/* Whether it has no replicas, or is a primary that no other replica can have replaced. */
bool engine_has_lease(const engine_t *self);
bool engine_serves_without_lease(const queued_request_t *queued);
/* Turns the outcome of a read into what a replica without the lease may say. */
void engine_restrict_stale_read(const engine_t *self, queued_request_t *queued);

#endif
