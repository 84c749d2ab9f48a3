#include "gateway/main/backups/schedule.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "storage/backup/log_files.h"

enum {
    /* A restore replays the log, which is slower than copying tables, so the log since the last
     * full backup may outgrow only the larger of this and that backup. */
    LOG_BYTES = 256 * 1024 * 1024,
    FIRST_PAUSE_MS = 500,
    STOP_WITHIN_MS = 3000,
    CHILD_NICENESS = 10,
    EXIT_NO_ROOM = 3,
};

#define LONGEST_PAUSE_MS (10 * MINUTE_MS)

sigset_t schedule_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

static bool is_told_to_stop(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}

static status_t find_newest(schedule_t *self) {
    archive_t archive = *self->archive;
    archive.arena = &self->arena;
    arena_reset(&self->arena);
    self->newest = (manifest_t){0};
    TRY(archive_refresh(&archive));
    for (size_t i = archive.numbers.count; !self->newest.number && i-- > 0;) {
        manifest_t manifest;
        if (archive_load(&archive, archive.numbers.items[i], &manifest) == ST_OK &&
            !manifest.faults)
            self->newest = manifest;
    }
    log_files_t log;
    TRY(log_files_list(&archive, &log));
    self->log_bytes = 0;
    for (uint64_t i = 0, after = self->newest.log_after; i < log.count; i++) {
        self->log_bytes += log.items[i].last > after ? log.items[i].size : 0;
        after = MAX(log.items[i].last, after);
    }
    /* Someone may have removed or damaged files while no backup was running. */
    log_walk_t walk = {0};
    if (!self->child && self->newest.number &&
        (archive_verify(&archive, &self->newest) != ST_OK ||
         log_files_walk(&log, self->newest.log_after, NULL, NULL, &walk) != ST_OK || walk.breaks)) {
        terminal_notice("Warning: %s, so a new full backup is needed",
                        walk.breaks ? walk.first_break.detail : archive.problem->detail);
        self->newest = (manifest_t){0};
    }
    return ST_OK;
}

status_t schedule_start(schedule_t *self) {
    archive_t adding;
    self->plan.is_automatic = true;
    self->plan.is_cancelled = is_told_to_stop;
    if (archive_open(&adding, self->plan.path, ARCHIVE_TO_ADD, &self->arena, &(problem_t){0}) ==
        ST_OK)
        full_backup_remove_old(&adding, self->plan.retention);
    archive_close(&adding);
    return find_newest(self);
}

void schedule_stop(schedule_t *self) {
    enum { LOOK_EVERY_MS = 20 };
    if (self->child)
        kill(self->child, SIGTERM);
    for (int waited_ms = 0; self->child && waitpid(self->child, NULL, WNOHANG) == 0;
         waited_ms += LOOK_EVERY_MS) {
        if (waited_ms >= STOP_WITHIN_MS)
            kill(self->child, SIGKILL);
        clock_sleep_ms(LOOK_EVERY_MS);
    }
    arena_free(&self->arena);
}

bool schedule_covers(const schedule_t *self, uint64_t gap_before) {
    return self->newest.number && self->newest.log_after >= gap_before;
}

static bool has_same_members(const manifest_t *manifest, const changes_round_t *round) {
    bool are_same = manifest->stores.count == round->pages.count;
    for (size_t i = 0; are_same && i < round->pages.count; i++)
        are_same = manifest_store(manifest, round->pages.items[i].through.member);
    return are_same;
}

static bool is_due(const schedule_t *self, const changes_round_t *round, uint64_t gap_before) {
    const manifest_t *newest = &self->newest;
    return !schedule_covers(self, gap_before) || round->at_ms - newest->began_at_ms >= DAY_MS ||
           (self->log_bytes > LOG_BYTES && self->log_bytes > manifest_bytes(newest)) ||
           /* A restore has the shards of its full backup, which should be today's. */
           (!round->is_rebalancing && !has_same_members(newest, round));
}

__attribute__((noreturn)) static void run_child(const schedule_t *self, pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    close(self->archive->lock);
    setpriority(PRIO_PROCESS, 0, CHILD_NICENESS);
    /* The child must not share the parent's connection. */
    invocation_t invocation = *self->invocation;
    status_t status = remote_open(&invocation, &invocation.remote);
    if (status == ST_OK)
        status = full_backup_take(&invocation, &self->plan);
    if (status != ST_OK && !is_told_to_stop())
        terminal_notice("Warning: no full backup was added: %s", invocation.problem->detail);
    (void)fflush(stdout);
    _exit(status == ST_OK                                              ? EXIT_SUCCESS
          : strcmp(invocation.problem->field, ARCHIVE_ROOM_FIELD) == 0 ? EXIT_NO_ROOM
                                                                       : EXIT_FAILURE);
}

static void postpone(schedule_t *self) {
    self->pause_ms = self->pause_ms ? 2 * self->pause_ms : FIRST_PAUSE_MS;
    self->pause_ms = MIN(self->pause_ms, LONGEST_PAUSE_MS);
    self->not_before_ms = clock_steady_ms() + self->pause_ms;
}

static status_t collect_child(schedule_t *self) {
    int outcome = 0;
    if (!self->child || waitpid(self->child, &outcome, WNOHANG) == 0)
        return ST_OK;
    int code = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : EXIT_FAILURE;
    self->pause_ms = code == EXIT_SUCCESS ? 0 : self->pause_ms;
    postpone(self);
    status_t status = code == EXIT_SUCCESS ? find_newest(self) : ST_OK;
    self->child = 0;
    if (code == EXIT_NO_ROOM)
        return problem_set(self->archive->problem, ST_STORAGE,
                           "the backup has stopped, as the disk of %s has no room for a full one",
                           self->plan.path);
    return status;
}

status_t schedule_step(schedule_t *self, const changes_round_t *round, uint64_t gap_before) {
    TRY(collect_child(self));
    if (self->child || !round || clock_steady_ms() < self->not_before_ms ||
        !is_due(self, round, gap_before))
        return ST_OK;
    (void)fflush(stdout);
    pid_t parent = getpid(), child = fork();
    if (!child)
        run_child(self, parent);
    self->child = MAX(child, 0);
    if (child < 0) {
        terminal_notice("Warning: cannot start a full backup: %s", strerror(errno));
        postpone(self);
    }
    return ST_OK;
}
