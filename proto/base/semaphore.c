#include "proto/base/semaphore.h"

/* A new caller always waits first, so that it cannot take a place that a woken waiter is due. */
static bool wait_for_turn(semaphore_t *self, int64_t timeout_ms) {
    if (self->waiting >= self->waiting_max)
        return false;
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    self->waiting++;
    while (condvar_wait(&self->has_room, &self->lock, until_ms))
        if (self->inside < self->inside_max)
            break;
    self->waiting--;
    return self->inside < self->inside_max;
}

bool semaphore_acquire(semaphore_t *self, int64_t timeout_ms) {
    pthread_mutex_lock(&self->lock);
    bool may_enter =
        self->inside + self->waiting < self->inside_max || wait_for_turn(self, timeout_ms);
    self->inside += may_enter;
    pthread_mutex_unlock(&self->lock);
    return may_enter;
}

void semaphore_release(semaphore_t *self) {
    pthread_mutex_lock(&self->lock);
    self->inside--;
    condvar_signal(&self->has_room);
    pthread_mutex_unlock(&self->lock);
}
