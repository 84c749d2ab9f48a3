/* Reading the click stream across lost connections, without gaps or repeats. */
#ifndef GATEWAY_CLI_CLICKS_STREAM_H
#define GATEWAY_CLI_CLICKS_STREAM_H

#include "gateway/cli/commands/command.h"
#include "proto/base/buffer.h"

/* The flags that a command must declare in order to read the stream. */
/* clang-format off */
#define CLICK_STREAM_FLAGS \
    {"after", "CURSOR", "Start after the click that has this cursor"}, \
    {"tenant", "ID", "Only this tenant's clicks"}, \
    {"domain", "DOMAIN", "Only clicks on this custom domain"}, \
    {"code", "CODE", "Only clicks on this link"}
/* clang-format on */

enum { CURSOR_MAX_BYTES = 64 };

typedef struct {
    const char *from, *to; /* NULL for no limit */
    bool follows;          /* begins at the end unless --after is given, and never finishes */
    /* Takes whole lines, each with its line feed. */
    status_t (*take)(void *context, slice_t lines);
    void *context;
    char cursor[CURSOR_MAX_BYTES + 1]; /* of the last click that was taken, or empty */
} click_stream_t;

status_t click_stream_read(click_stream_t *self, const invocation_t *invocation);

/* Adds the lines as JSON that is safe to show, and returns how many there were. */
uint64_t click_lines_add(buffer_t *out, slice_t lines);

#endif
