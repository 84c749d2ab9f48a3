/* Output that a person may be looking at. Text from users, files or a server goes through here, so
 * that it cannot send control sequences. For the main thread only. */
#ifndef GATEWAY_CLI_TERMINAL_TERMINAL_H
#define GATEWAY_CLI_TERMINAL_TERMINAL_H

#include <stdio.h>

#include "proto/base/buffer.h"
#include "proto/base/status.h"

/* Adds the text with controls, line breaks and changes of direction written as \uXXXX, and bytes
 * that are not UTF-8 as U+FFFD. Compact JSON keeps its meaning. */
void terminal_add_text(buffer_t *out, slice_t text);

/* One line, made safe in that way, on standard output or on standard error. */
void terminal_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
void terminal_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails if anything written to the file so far was lost; `name` is for the error. */
status_t terminal_flush(FILE *file, const char *name, problem_t *problem);

/* The width of the terminal on standard output, or 0 when there is none that knows colours. */
size_t terminal_output_width(void);
/* The width of the terminal on standard error, or 0 when there is none that can redraw a line. */
size_t terminal_status_width(void);
/* Shows ASCII text there until the next status, line of output or clearing. */
void terminal_show_status(slice_t text);
void terminal_clear_status(void);

#endif
