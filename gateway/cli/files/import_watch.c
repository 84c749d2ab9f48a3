#include "gateway/cli/files/import_watch.h"

#include <inttypes.h>
#include <signal.h>

#include "gateway/cli/terminal/terminal.h"
#include "gateway/formats/json/fields.h"
#include "proto/base/clock.h"
#include "proto/base/random.h"

/* Each request to stop waits up to 2 s, and a shard may take 30 s over its last batch. */
enum { ASK_EVERY_MS = 500, SILENCE_S = 10, STOP_TRIES = 20, ID_LETTERS = 20 };

static volatile sig_atomic_t caught_signal;

static void catch_signal(int number) {
    caught_signal = number;
}

/* A second signal ends the process at once. One that is ignored, as in a background job, stays so.
 */
static void handle_signals(void (*handler)(int)) {
    static const int numbers[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before, action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

status_t import_watch_open(import_watch_t *self, const invocation_t *invocation) {
    *self = (import_watch_t){.invocation = *invocation};
    self->invocation.problem = &self->problem;
    status_t status = remote_open(&self->invocation, &self->invocation.remote);
    return status == ST_OK ? ST_OK : problem_copy(invocation->problem, &self->problem);
}

void import_watch_begin(import_watch_t *self) {
    arena_t *arena = self->invocation.arena;
    self->import_id = arena_string(arena, random_token(arena, ID_LETTERS));
    self->asked_at_ms = clock_steady_ms();
    handle_signals(catch_signal);
}

/* NULL after a failure. */
static json_t *ask(import_watch_t *self, bool to_stop) {
    arena_t arena = {0};
    call_t call = {
        .method = to_stop ? "POST" : NULL,
        .path = arena_printf(&arena, "/imports/%s%s", self->import_id, to_stop ? "/stop" : "").ptr,
        .query = {{"ahead", to_stop ? "true" : NULL},
                  {"tenant_id", invocation_flag(&self->invocation, "tenant")}},
        .silence_s = SILENCE_S};
    json_t *job = NULL;
    remote_call(self->invocation.remote, &call, &job);
    arena_free(&arena);
    self->asked_at_ms = clock_steady_ms();
    return job;
}

static void show(import_watch_t *self, uint64_t done, uint64_t expected) {
    self->progress.total = expected;
    if (expected > done)
        progress_show(&self->progress, done, "%" PRIu64 " of about %" PRIu64 " rows", done,
                      expected);
    else
        progress_show(&self->progress, done, "%" PRIu64 " rows", done);
}

void import_watch_tick(void *context) {
    import_watch_t *self = context;
    if (caught_signal && !self->is_interrupted) {
        /* Before the upload is cut off, which would count as a failure. */
        json_decref(ask(self, true));
        self->is_interrupted = true;
    }
    if (self->is_interrupted || !terminal_status_width() ||
        clock_steady_ms() - self->asked_at_ms < ASK_EVERY_MS)
        return;
    json_t *job = ask(self, false);
    if (job)
        show(self, reply_count(job, "rows_done"), reply_count(job, "rows_expected"));
    json_decref(job);
}

void import_watch_end(import_watch_t *self, const json_t *reply) {
    handle_signals(SIG_DFL);
    self->is_interrupted = caught_signal && !reply;
    if (reply)
        show(self, reply_count(reply, "rows_done"), reply_count(reply, "rows_done"));
}

static bool is_in_state(const json_t *job, const char *state) {
    return strcmp(reply_text(job, "state", ""), state) == 0;
}

void import_print_outcome(const invocation_t *invocation, json_t *job) {
    uint64_t created = reply_count(job, "created");
    if (invocation_flag(invocation, "json"))
        terminal_print("%s", json_text(invocation->arena, job).ptr);
    else if (json_is_true(json_object_get(job, "dry_run")))
        terminal_print("The dry run is %s. Nothing has changed", reply_text(job, "state", "?"));
    else
        terminal_print("The import %s %s after %" PRIu64 " rows: %s%" PRIu64 " link%s made%s",
                       is_in_state(job, "failed") ? "has" : "is", reply_text(job, "state", "?"),
                       reply_count(job, "rows_done"),
                       json_is_true(json_object_get(job, "is_exact")) ? "" : "at least ", created,
                       created == 1 ? " was" : "s were",
                       is_in_state(job, "done") ? "" : ". Import the file again to add the rest");
}

static void report_stop(import_watch_t *self) {
    json_t *job = ask(self, true);
    for (int i = 1; i < STOP_TRIES && is_in_state(job, "stopping"); i++) {
        json_decref(job);
        job = ask(self, true);
    }
    if (job)
        import_print_outcome(&self->invocation, job);
    else
        terminal_notice("shortwire: the import %s may still be running, as it could not be "
                        "stopped: %s",
                        self->import_id, self->problem.detail);
    json_decref(job);
}

void import_watch_close(import_watch_t *self) {
    if (self->is_interrupted)
        report_stop(self);
    remote_close(&self->invocation.remote);
    if (!self->is_interrupted)
        return;
    /* So that a shell's loop ends too. */
    fflush(stdout);
    raise(caught_signal);
}
