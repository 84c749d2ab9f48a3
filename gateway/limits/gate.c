#include "gateway/limits/gate.h"

/* A newcomer waits at least once, so as not to take the place that another was woken for. */
static bool wait_for_turn(gate_t *self, int64_t patience_ms) {
    if (self->waiting >= self->waiting_max)
        return false;
    int64_t until_ms = clock_steady_ms() + patience_ms;
    self->waiting++;
    while (clock_wait_until(&self->has_room, &self->lock, until_ms))
        if (self->inside < self->inside_max)
            break;
    self->waiting--;
    return self->inside < self->inside_max;
}

bool gate_enter(gate_t *self, int64_t patience_ms) {
    pthread_mutex_lock(&self->lock);
    bool may_enter =
        self->inside + self->waiting < self->inside_max || wait_for_turn(self, patience_ms);
    self->inside += may_enter;
    if (may_enter)
        self->entered_at_ms = clock_steady_ms();
    pthread_mutex_unlock(&self->lock);
    return may_enter;
}

bool gate_enter_unless_stuck(gate_t *self, int64_t stuck_ms, int64_t patience_ms) {
    int64_t now_ms = clock_steady_ms(), until_ms = now_ms + patience_ms;
    while (!gate_enter(self, self->entered_at_ms + stuck_ms - now_ms)) {
        now_ms = clock_steady_ms();
        if (now_ms >= self->entered_at_ms + stuck_ms || now_ms >= until_ms)
            return false;
    }
    return true;
}

void gate_leave(gate_t *self) {
    pthread_mutex_lock(&self->lock);
    self->inside--;
    pthread_cond_signal(&self->has_room);
    pthread_mutex_unlock(&self->lock);
}
