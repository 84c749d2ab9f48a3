/* The full backups of a continuous backup: when one is due, and taking it in a child process, so
 * that copying and checking never hold up the changes. */
#ifndef GATEWAY_MAIN_BACKUPS_SCHEDULE_H
#define GATEWAY_MAIN_BACKUPS_SCHEDULE_H

#include <signal.h>

#include "gateway/main/backups/full_backup.h"

typedef struct {
    const invocation_t *invocation;
    backup_plan_t plan;
    const archive_t *archive;

    arena_t arena;
    manifest_t newest;  /* without faults; zeroed for none */
    uint64_t log_bytes; /* stored since that began */

    pid_t child; /* 0 for none */
    int64_t not_before_ms, pause_ms;
} schedule_t;

/* The caller must block these, which the child then looks for. */
sigset_t schedule_stop_signals(void);

/* Set the first three. Also removes the backups that have aged out. Stop it even after a failure.
 */
status_t schedule_start(schedule_t *self);
void schedule_stop(schedule_t *self);

/* Whether the newest backup and the log, which has no gap after that part, contain every change. */
bool schedule_covers(const schedule_t *self, uint64_t gap_before);

/* Collects a backup that has ended, and begins one if it is due. `round` is NULL unless every
 * member has just answered. Fails once the disk has no room for a backup. */
status_t schedule_step(schedule_t *self, const changes_round_t *round, uint64_t gap_before);

#endif
