/* shortwire clicks replay. The server drops clicks that it already has, so any chunk may be sent
 * again. */
#include <inttypes.h>

#include "gateway/api/v1/click_json.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/commands/input.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/model/values/decimal.h"

enum {
    /* With one more line, still under the 1 MiB that nginx takes by default. */
    CHUNK_BYTES = 900 * 1024,
    CHUNK_LINES = 8192,
    HOLD_MS = 100, /* how long a line waits for others to share its chunk */
    SPEED_PLACES = 3,
    REAL_TIME_SPEED = 1000,
    LONG_WAIT_MS = 60000,
};

typedef struct {
    remote_t *remote;
    problem_t *problem;
    input_t input;
    progress_t progress;

    buffer_t chunk;
    uint64_t chunk_lines;
    uint64_t chunk_end;  /* as an offset in the input */
    int64_t send_by_ms;  /* while the chunk has lines */
    uint64_t sent_lines; /* and before the chunk */
    uint64_t sent_bytes;
    uint64_t accepted, duplicates, rejected;

    uint64_t speed; /* in thousandths; 0 for as fast as possible */
    int64_t first_click_ms, began_ms;
    arena_t line_arena;
} replay_t;

static void show_progress(void *context) {
    replay_t *self = context;
    progress_show(&self->progress, self->sent_bytes, "%" PRIu64 " clicks, %" PRIu64 " rejected",
                  self->accepted + self->duplicates, self->rejected);
}

static status_t post(replay_t *self, slice_t lines, json_t **reply) {
    call_t call = {.method = "POST",
                   .path = "/clicks",
                   .body = lines,
                   .content_type = "application/x-ndjson",
                   .on_tick = show_progress,
                   .context = self};
    TRY(remote_call_with_retries(self->remote, &call, reply));
    if (json_is_integer(json_object_get(*reply, "accepted")))
        return ST_OK;
    json_decref(*reply);
    return problem_set(self->problem, ST_BAD_MESSAGE,
                       "the server did not say what it accepted; check --url");
}

/* Takes the reply. It lists only so many bad lines, so those after the last that it names are sent
 * again to learn of the others. */
static status_t report_bad_lines(replay_t *self, json_t *reply) {
    slice_t lines = buffer_slice(&self->chunk);
    for (uint64_t before = self->sent_lines;;) {
        json_t *errors = json_object_get(reply, "errors");
        uint64_t last = 0;
        for (size_t i = 0; i < json_array_size(errors); i++) {
            json_t *error = json_array_get(errors, i);
            last = reply_count(error, "line");
            terminal_notice("line %" PRIu64 ": %s", before + last,
                            reply_text(error, "reason", "rejected"));
        }
        bool has_more = last && reply_count(reply, "rejected") > json_array_size(errors);
        json_decref(reply);
        for (; has_more && last && lines.len; last--, before++)
            slice_cut(&lines, '\n');
        if (!has_more || !lines.len)
            return ST_OK;
        TRY(post(self, lines, &reply));
    }
}

static status_t send_chunk(replay_t *self) {
    json_t *reply;
    TRY(post(self, buffer_slice(&self->chunk), &reply));
    self->accepted += reply_count(reply, "accepted");
    self->duplicates += reply_count(reply, "duplicates");
    self->rejected += reply_count(reply, "rejected");
    TRY(report_bad_lines(self, reply));
    self->sent_lines += self->chunk_lines;
    self->sent_bytes = self->chunk_end;
    self->chunk_lines = self->chunk.len = 0;
    show_progress(self);
    return ST_OK;
}

static status_t send_if_due(replay_t *self) {
    bool is_due = self->chunk.len >= CHUNK_BYTES || self->chunk_lines >= CHUNK_LINES ||
                  (self->chunk_lines && clock_steady_ms() >= self->send_by_ms);
    return is_due ? send_chunk(self) : ST_OK;
}

/* When the line is due, on the steady clock. A bad line is due at once. */
static int64_t turn_of(replay_t *self, slice_t text) {
    click_line_t line;
    problem_t unused;
    arena_reset(&self->line_arena);
    if (click_read_line(&self->line_arena, slice_trim(text), &line, &unused) != ST_OK)
        return 0;
    if (!self->began_ms) {
        self->began_ms = clock_steady_ms();
        self->first_click_ms = line.click.occurred_at_ms;
    }
    return self->began_ms + (line.click.occurred_at_ms - self->first_click_ms) * REAL_TIME_SPEED /
                                (int64_t)self->speed;
}

static status_t await_turn(replay_t *self, slice_t line) {
    int64_t turn_ms = turn_of(self, line);
    int64_t left_ms = turn_ms - clock_steady_ms();
    if (left_ms > LONG_WAIT_MS)
        terminal_notice("At this --speed, line %" PRIu64 " is due in %" PRId64 " s",
                        self->sent_lines + self->chunk_lines + 1, left_ms / SECOND_MS);
    while (left_ms > 0) {
        clock_sleep_ms(left_ms < HOLD_MS ? left_ms : HOLD_MS);
        TRY(send_if_due(self));
        show_progress(self);
        left_ms = turn_ms - clock_steady_ms();
    }
    return ST_OK;
}

static status_t add_line(replay_t *self, slice_t line) {
    if (self->speed)
        TRY(await_turn(self, line));
    if (!self->chunk_lines++)
        self->send_by_ms = clock_steady_ms() + HOLD_MS;
    buffer_add(&self->chunk, line);
    buffer_add_byte(&self->chunk, '\n');
    self->chunk_end = self->input.offset;
    return ST_OK;
}

static status_t send_all(replay_t *self) {
    self->progress.total = self->input.size;
    /* An empty chunk, so that a wrong address or key shows before a slow pipe is waited for. */
    TRY(send_chunk(self));
    while (!self->input.has_ended) {
        slice_t line;
        TRY(input_next_line(&self->input,
                            self->chunk_lines ? self->send_by_ms : clock_steady_ms() + SECOND_MS,
                            &line, self->problem));
        if (line.ptr)
            TRY(add_line(self, line));
        else
            show_progress(self);
        TRY(send_if_due(self));
    }
    return self->chunk_lines ? send_chunk(self) : ST_OK;
}

static status_t sum_up(const replay_t *self, status_t status, bool as_json) {
    if (status != ST_OK && !self->sent_lines && !self->chunk_lines)
        return status;
    if (as_json)
        terminal_print("{\"accepted\":%" PRIu64 ",\"duplicates\":%" PRIu64 ",\"rejected\":%" PRIu64
                       "}",
                       self->accepted, self->duplicates, self->rejected);
    else
        terminal_print("%" PRIu64 " accepted, %" PRIu64 " already there, %" PRIu64 " rejected",
                       self->accepted, self->duplicates, self->rejected);
    if (status != ST_OK)
        return problem_set(self->problem, status,
                           "the replay stopped at line %" PRIu64 ", and is safe to run again: %s",
                           self->sent_lines + 1, self->problem->detail);
    if (self->rejected)
        return problem_set(self->problem, ST_CORRUPT,
                           "correct the rejected lines and replay again; no click counts twice");
    return ST_OK;
}

static status_t run(invocation_t *invocation) {
    replay_t self = {.remote = invocation->remote, .problem = invocation->problem};
    const char *speed = invocation_flag(invocation, "speed");
    if (speed && (!decimal_parse(slice_of(speed), SPEED_PLACES, &self.speed) || !self.speed))
        return problem_set(self.problem, ST_BAD_REQUEST,
                           "--speed must be a number from 0.001 up, such as 1 or 60, not \"%s\"",
                           speed);
    status_t status = input_open(&self.input, invocation->operands[0], self.problem);
    if (status == ST_OK)
        status = sum_up(&self, send_all(&self), invocation_flag(invocation, "json"));
    input_close(&self.input);
    buffer_free(&self.chunk);
    arena_free(&self.line_arena);
    return status;
}

const command_t clicks_replay_command = {
    .name = "clicks replay",
    .summary = "Add exported clicks to a deployment, each at most once",
    .operands = "FILE|-",
    .examples = "clicks.ndjson\n--speed 60 clicks.ndjson\n"
                "--url https://sho.rt --key-file admin.key - < clicks.ndjson",
    .flags = {{"speed", "N",
               "Keep the clicks' original pace, N times as fast; at once unless given"},
              {"json", NULL, "Print the summary as JSON"}},
    .is_remote = true,
    .run = run,
};
