/* A progress bar on standard error, shown only when that is a terminal. Any other output through
 * terminal.h, and the command's end, clear it. */
#ifndef GATEWAY_CLI_TERMINAL_PROGRESS_H
#define GATEWAY_CLI_TERMINAL_PROGRESS_H

#include <stdint.h>

/* To start, zero it and set the total. */
typedef struct {
    uint64_t total; /* in any unit; 0 when unknown, which shows the caption and the time alone */
    int64_t started_ms, drawn_ms;
} progress_t;

/* Draws at most ten times a second, so it may be called often. The caption is our own ASCII. */
void progress_show(progress_t *self, uint64_t done, const char *caption_format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
