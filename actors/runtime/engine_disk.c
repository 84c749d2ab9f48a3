/* What is wrong with an actor's disk. The writer finds it out, and any thread may report it. */
#include "actors/runtime/engine_state.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "storage/core/disk.h"
#include "storage/replica/quarantine.h"

/* A database may reopen on a disk that still fails, so a failure counts for a while. */
enum { FAILURE_COUNTS_MS = 5000 };

void engine_note_write(engine_t *self, status_t status, const problem_t *problem) {
    if (status != ST_STORAGE || !disk_has_failed(self->store))
        return;
    self->disk.failure = *problem;
    self->disk.failed_until_ms = clock_steady_ms() + FAILURE_COUNTS_MS;
    engine_check_disk(self);
}

static disk_state_t examine(engine_t *self, problem_t *problem) {
    disk_state_t state = disk_check(self->store, problem);
    if (state == DISK_DAMAGED && self->hooks.before_commit)
        problem_set(problem, ST_CORRUPT,
                    "this replica is damaged, and loads a copy from a healthy primary. If no "
                    "replica is healthy, stop it, run `shortwire repair --last-replica` and start "
                    "it with --recover-epoch. The damage: %.*s",
                    SLICE_ARG(quarantine_cause(problem)));
    if (state == DISK_DAMAGED || state == DISK_LOW)
        return state;
    bool has_cause = self->disk.failure.status != ST_OK;
    if (has_cause && (disk_has_failed(self->store) ||
                      (state == DISK_HEALTHY && clock_steady_ms() < self->disk.failed_until_ms))) {
        *problem = self->disk.failure;
        return DISK_FAILING;
    }
    if (state == DISK_HEALTHY)
        *problem = self->disk.notice;
    return state;
}

disk_state_t engine_check_disk(engine_t *self) {
    problem_t problem;
    disk_state_t state = examine(self, &problem);
    if (state != DISK_HEALTHY && !strstr(problem.detail, self->identity->directory))
        problem_set(&problem, problem.status, "%s: %s", self->identity->directory, problem.detail);
    if (state != self->disk.state && state != DISK_HEALTHY)
        log_error(role_name(self->actor->role), "%s", problem.detail);
    self->disk.state = state;
    pthread_mutex_lock(&self->disk.lock);
    self->disk.problem = problem;
    pthread_mutex_unlock(&self->disk.lock);
    return state;
}

void engine_set_disk_notice(engine_t *self, const problem_t *notice) {
    self->disk.notice = *notice;
}

/* A disk that is full to the last block refuses the whole group when that is committed. */
void engine_measure_room(engine_t *self) {
    room_t *room = &self->room;
    room->least = PRIORITY_ORDINARY;
    room->is_reserve_used = false;
    if (!self->actor->priority_of)
        return;
    disk_state_t state = disk_check(self->store, &room->refusal);
    if (state == DISK_LOW) {
        room->least = disk_has_ample_reserve(self->store) ? PRIORITY_REMOVAL : PRIORITY_TAKEDOWN;
    } else if (state == DISK_HEALTHY && self->are_followers_low) {
        room->least = PRIORITY_REMOVAL;
        problem_set(&room->refusal, ST_STORAGE,
                    "the disk is full: too few of the %s's replicas have more room than "
                    "--min-free-mb. Writes resume once there is room",
                    role_name(self->actor->role));
    }
}

void engine_note_low_followers(engine_t *self, bool are_low) {
    self->are_followers_low = are_low;
}

void engine_use_reserve(engine_t *self, bool is_on) {
    disk_keep_free(self->store, is_on ? 0 : self->settings->min_free_mb);
}

disk_status_t engine_disk_status(engine_t *self, arena_t *arena) {
    pthread_mutex_lock(&self->disk.lock);
    const problem_t *problem = &self->disk.problem;
    slice_t text = arena_copy(arena, slice_of(problem->status == ST_OK ? "" : problem->detail));
    pthread_mutex_unlock(&self->disk.lock);
    return (disk_status_t){text};
}
