/* Follows an import on a connection of its own while the file is being sent. It shows the rows that
 * the server has done, and stops the import at Ctrl-C or SIGTERM. */
#ifndef GATEWAY_CLI_FILES_IMPORT_WATCH_H
#define GATEWAY_CLI_FILES_IMPORT_WATCH_H

#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"

/* It must not move once it is open. */
typedef struct {
    const char *import_id; /* of the attempt that is under way */
    bool is_interrupted;   /* so the upload is to be given up */

    invocation_t invocation; /* with a problem of its own */
    problem_t problem;
    progress_t progress;
    int64_t asked_at_ms;
} import_watch_t;

/* Close it whatever the result. */
status_t import_watch_open(import_watch_t *self, const invocation_t *invocation);
/* Gives the next attempt an id, and catches the signals until import_watch_end. */
void import_watch_begin(import_watch_t *self);
/* A call's on_tick. */
void import_watch_tick(void *context);
/* `reply` is the import's, or NULL. */
void import_watch_end(import_watch_t *self, const json_t *reply);
/* After an interruption, this says what the import made, and ends the process by that signal. */
void import_watch_close(import_watch_t *self);

/* Says in a sentence what has become of an import. */
void import_print_outcome(const invocation_t *invocation, json_t *job);

#endif
