/* Lets long work give way while requests queue up at the event loops.
 *
 * Lowering a thread's priority would not do: it cannot be raised again without privileges, and the
 * threads that search also serve pages and stats, which must not starve. */
#ifndef GATEWAY_STATE_LOOP_BACKLOG_H
#define GATEWAY_STATE_LOOP_BACKLOG_H

#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    _Atomic int64_t seen_at_ms;
} backlog_t;

void backlog_note(backlog_t *self, int64_t now_ms);

/* How long to rest after a step of work that has just ended: 0 unless there was a backlog during
 * it, and never past `until_ms`. */
int64_t backlog_rest_ms(const backlog_t *self, int64_t started_ms, int64_t now_ms,
                        int64_t until_ms);

#endif
