#include "gateway/main/backups/follow.h"

#include <inttypes.h>

#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/main/backups/schedule.h"
#include "proto/base/clock.h"
#include "proto/base/random.h"
#include "proto/model/cluster/cluster.h"
#include "storage/backup/log_files.h"

enum {
    POLL_EVERY_MS = 500,
    /* A refusal would come again, and too many wrong keys lock an address out. */
    REFUSED_PAUSE_MS = 10000,
    SILENCE_S = 5,
    /* While members have more to give, their pages are gathered up to this size. */
    PART_BYTES = 4 * 1024 * 1024,
};

typedef struct {
    invocation_t *invocation;
    problem_t *problem;
    archive_t archive;
    log_writer_t *writer;
    schedule_t schedule;
    backup_progress_t progress;

    /* The part that is being gathered. All but its pages is kept from one part to the next. */
    log_part_t part;
    arena_t arena; /* for its pages */
    size_t part_bytes;

    bool has_answered; /* the deployment has, at least once */
    bool is_current;   /* as the operator was last told */
    int64_t warned_at_ms;
} follower_t;

/* Says so when the backup falls behind, and then once a minute. */
static void warn(follower_t *self, slice_t cause) {
    int64_t now_ms = clock_steady_ms();
    if (!self->is_current && self->warned_at_ms && now_ms - self->warned_at_ms < MINUTE_MS)
        return;
    terminal_notice("Warning: the backup is waiting: %.*s", SLICE_ARG(cause));
    self->warned_at_ms = now_ms;
    self->is_current = false;
}

static status_t ask(follower_t *self, changes_round_t *round) {
    buffer_t reply = {0};
    changes_poll_t poll = {self->progress, self->part.cursors};
    status_t status = remote_call(self->invocation->remote,
                                  &(call_t){.method = "POST",
                                            .path = "/cluster/changes",
                                            .body = ENCODE(&self->arena, changes_poll, &poll),
                                            .content_type = "application/octet-stream",
                                            .silence_s = SILENCE_S,
                                            .raw_reply = &reply},
                                  NULL);
    slice_t bytes = arena_copy(&self->arena, buffer_slice(&reply));
    buffer_free(&reply);
    if (status == ST_NOT_FOUND)
        return problem_set(self->problem, ST_UPGRADE_PENDING,
                           "the server is too old for a continuous backup; upgrade it");
    TRY(status);
    if (!DECODE(&self->arena, changes_round, bytes, round) || !round->deployment ||
        round->pages.count > CLUSTER_MAX_MEMBERS)
        return problem_set(self->problem, ST_BAD_MESSAGE,
                           "the server did not answer as Shortwire does; check --url");
    self->part_bytes += bytes.len;
    return ST_OK;
}

static status_t check_deployment(follower_t *self, uint64_t deployment) {
    if (deployment == self->part.deployment)
        return ST_OK;
    TRY(archive_refresh(&self->archive));
    return archive_check_deployment(&self->archive, deployment);
}

static void note_gap(follower_t *self, const char *cause) {
    if (schedule_covers(&self->schedule, self->part.gap_before))
        warn(self, arena_printf(&self->arena, "%s, so a new full backup is needed", cause));
    self->part.gap_before = log_writer_next_number(self->writer);
}

static void take_round(follower_t *self, const changes_round_t *round) {
    log_part_t *part = &self->part;
    if (!part->gap_before)
        part->gap_before = log_writer_next_number(self->writer);
    if (round->deployment != part->deployment || round->last_restore != part->last_restore)
        note_gap(self, "the deployment was restored");
    part->deployment = round->deployment;
    part->last_restore = round->last_restore;
    part->at_ms = round->at_ms;
    part->cursors.count = round->pages.count;
    for (size_t i = 0; i < round->pages.count; i++) {
        const change_page_t *page = &round->pages.items[i];
        part->cursors.items[i] = page->through;
        if (page->missed)
            note_gap(self, "a member's log does not go on from the last change that was stored");
        if (page->missed || page->changes.count)
            LIST_ADD(&self->arena, part->pages) = *page;
    }
}

static status_t store_part(follower_t *self) {
    uint64_t bytes = 0;
    if (self->part.pages.count || self->part.gap_before == log_writer_next_number(self->writer))
        TRY(log_writer_add(self->writer, &self->part, clock_wall_ms(), &bytes));
    self->schedule.log_bytes += bytes;
    return ST_OK;
}

static bool has_more(const changes_round_t *round) {
    for (size_t i = 0; i < round->pages.count; i++)
        if (round->pages.items[i].more)
            return true;
    return false;
}

static slice_t first_failure(const changes_round_t *round) {
    for (size_t i = 0; i < round->pages.count; i++)
        if (round->pages.items[i].failure.len)
            return round->pages.items[i].failure;
    return SLICE("");
}

/* Asks until the members have no more, or the part is large or old enough to be stored. `round` is
 * the last that came. A failure to ask goes to `failure`. */
static status_t poll_members(follower_t *self, changes_round_t *round, problem_t *failure) {
    int64_t until_ms = clock_steady_ms() + POLL_EVERY_MS;
    do {
        changes_round_t next;
        if (ask(self, &next) != ST_OK) {
            *failure = *self->problem;
            return ST_OK;
        }
        TRY(check_deployment(self, next.deployment));
        /* A part belongs to one history, so the next part asks for these again. */
        if (round->deployment && next.last_restore != round->last_restore)
            return ST_OK;
        *round = next;
        self->has_answered = true;
        take_round(self, round);
    } while (has_more(round) && self->part_bytes < PART_BYTES && clock_steady_ms() < until_ms);
    return ST_OK;
}

static status_t note_complete(follower_t *self, int64_t until_ms) {
    self->progress.complete_until_ms = until_ms;
    if (self->is_current)
        return ST_OK;
    self->is_current = true;
    terminal_print("Backup %" PRIu64 " in %s is whole, and following the deployment's changes.",
                   self->schedule.newest.number, self->archive.path);
    return terminal_flush(stdout, "standard output", self->problem);
}

static bool is_refusal(status_t status) {
    return status == ST_INVALID_KEY || status == ST_OPERATOR_ONLY || status == ST_BAD_REQUEST ||
           status == ST_RATE_LIMITED;
}

/* Sets how long after its start the next step is due. */
static status_t step(follower_t *self, int64_t *pause_ms) {
    changes_round_t round = {0};
    problem_t failure = {0};
    arena_reset(&self->arena);
    self->part.pages = (change_page_list_t){0};
    self->part_bytes = 0;
    TRY(poll_members(self, &round, &failure));
    TRY(store_part(self));
    if (is_refusal(failure.status) && failure.status != ST_RATE_LIMITED && !self->has_answered) {
        *self->problem = failure;
        return failure.status;
    }
    slice_t cause = failure.status != ST_OK ? slice_of(failure.detail) : first_failure(&round);
    *pause_ms = is_refusal(failure.status)                    ? REFUSED_PAUSE_MS
                : failure.status == ST_OK && has_more(&round) ? 0
                                                              : POLL_EVERY_MS;
    TRY(schedule_step(&self->schedule, cause.len ? NULL : &round, self->part.gap_before));
    if (cause.len)
        warn(self, cause);
    else if (!has_more(&round) && schedule_covers(&self->schedule, self->part.gap_before))
        return note_complete(self, round.at_ms);
    return ST_OK;
}

/* False when a signal asks it to stop. */
static bool pause_until(int64_t until_ms) {
    int64_t left_ms = until_ms > clock_steady_ms() ? until_ms - clock_steady_ms() : 0;
    struct timespec duration = {left_ms / SECOND_MS, left_ms % SECOND_MS * 1000000};
    sigset_t signals = schedule_stop_signals();
    return sigtimedwait(&signals, NULL, &duration) < 0;
}

static status_t run(follower_t *self) {
    TRY(schedule_start(&self->schedule));
    TRY(archive_check_room(&self->archive, 0));
    TRY(log_writer_open(&self->writer, &self->archive, &self->part));
    int64_t began_ms, pause_ms = 0;
    do {
        began_ms = clock_steady_ms();
        TRY(step(self, &pause_ms));
    } while (pause_until(began_ms + pause_ms));
    /* A last step takes what was acknowledged before the signal, and begins no full backup. */
    self->schedule.not_before_ms = INT64_MAX;
    return step(self, &pause_ms);
}

status_t backup_follow(invocation_t *invocation, const backup_plan_t *plan) {
    sigset_t signals = schedule_stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* A server that goes away in the middle of a request must not end the backup. */
    (void)signal(SIGPIPE, SIG_IGN);
    follower_t self = {.invocation = invocation,
                       .problem = invocation->problem,
                       .schedule = {invocation, *plan, .archive = &self.archive},
                       .progress.follower = random_id()};
    status_t status =
        archive_open(&self.archive, plan->path, ARCHIVE_TO_FOLLOW, invocation->arena, self.problem);
    self.archive.min_free_mb = plan->min_free_mb;
    if (status == ST_OK)
        status = run(&self);
    schedule_stop(&self.schedule);
    log_writer_close(&self.writer);
    archive_close(&self.archive);
    arena_free(&self.arena);
    return status;
}
