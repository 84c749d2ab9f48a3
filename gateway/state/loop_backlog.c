#include "gateway/state/loop_backlog.h"

enum { REST_PER_WORK = 20 };

void backlog_note(backlog_t *self, int64_t now_ms) {
    /* Most calls only read, so that the loops do not fight over the cache line. */
    if (self->seen_at_ms < now_ms)
        self->seen_at_ms = now_ms;
}

int64_t backlog_rest_ms(const backlog_t *self, int64_t started_ms, int64_t now_ms,
                        int64_t until_ms) {
    if (self->seen_at_ms < started_ms || now_ms >= until_ms)
        return 0;
    int64_t rest_ms = (now_ms - started_ms) * REST_PER_WORK;
    return rest_ms < until_ms - now_ms ? rest_ms : until_ms - now_ms;
}
