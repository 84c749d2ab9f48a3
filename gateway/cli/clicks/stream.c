#include "gateway/cli/clicks/stream.h"

#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/model/values/timestamp.h"

enum {
    /* A narrow filter may pass over much of the log in silence. */
    EXPORT_SILENCE_S = 600,
    FOLLOW_SILENCE_S = 24 * 3600,
    SOUND_CONNECTION_MS = 1000,
};

typedef struct {
    click_stream_t *stream;
    const invocation_t *invocation;
    const char *after, *from; /* for the next request */
} reader_t;

static status_t take_lines(void *context, slice_t lines) {
    reader_t *self = context;
    const char *feed = memrchr(lines.ptr, '\n', lines.len - 1);
    slice_t last = feed ? slice_skip(lines, (size_t)(feed + 1 - lines.ptr)) : lines;
    json_t *click = json_loadb(last.ptr, last.len, 0, NULL);
    slice_t cursor = slice_of(reply_text(click, "cursor", ""));
    status_t status = cursor.len && cursor.len <= CURSOR_MAX_BYTES
                          ? self->stream->take(self->stream->context, lines)
                          : problem_set(self->invocation->problem, ST_BAD_MESSAGE,
                                        "the server sent something other than clicks; check --url");
    if (status == ST_OK) {
        *slice_copy_to(self->stream->cursor, cursor) = '\0';
        self->after = self->stream->cursor;
        self->from = self->stream->from;
    }
    json_decref(click);
    return status;
}

static status_t read_once(reader_t *self) {
    const invocation_t *invocation = self->invocation;
    bool follows = self->stream->follows;
    call_t call = {.path = "/clicks",
                   .query = {{"after", self->after},
                             {"from", self->from},
                             {"to", self->stream->to},
                             {"follow", follows ? "true" : NULL},
                             {"tenant_id", invocation_flag(invocation, "tenant")},
                             {"domain", invocation_flag(invocation, "domain")},
                             {"code", invocation_flag(invocation, "code")}},
                   .silence_s = follows ? FOLLOW_SILENCE_S : EXPORT_SILENCE_S,
                   .on_lines = take_lines,
                   .context = self};
    int64_t began_ms = clock_steady_ms();
    status_t status = remote_call(invocation->remote, &call, NULL);
    int64_t accepted_at_ms = remote_accepted_at_ms(invocation->remote);
    if (!follows || !accepted_at_ms)
        return status;
    if (clock_steady_ms() - began_ms >= SOUND_CONNECTION_MS)
        remote_restart_retry_timer(invocation->remote);
    /* There is no cursor yet, and the log's end moves while we reconnect, so resume from the time
     * at which we began. */
    if (slice_is(slice_of(self->after), "end")) {
        self->after = NULL;
        self->from = timestamp_format(invocation->arena, accepted_at_ms).ptr;
    }
    return status;
}

status_t click_stream_read(click_stream_t *self, const invocation_t *invocation) {
    reader_t reader = {self, invocation, invocation_flag(invocation, "after"), self->from};
    if (self->follows && !reader.after)
        reader.after = "end";
    status_t status;
    do
        status = read_once(&reader);
    while (status != ST_OK && remote_await_retry(invocation->remote));
    if (status == ST_OK && self->follows)
        return problem_set(invocation->problem, ST_UNAVAILABLE, "the server ended the stream");
    return status;
}

uint64_t click_lines_add(buffer_t *out, slice_t lines) {
    uint64_t count = 0;
    for (; lines.len; count++) {
        terminal_add_text(out, slice_cut(&lines, '\n'));
        buffer_add_byte(out, '\n');
    }
    return count;
}
