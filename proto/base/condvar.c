#include "proto/base/condvar.h"

#include <errno.h>
#include <time.h>

#include "proto/base/clock.h"

/* On the stack of whoever waits. */
typedef struct condvar_waiter {
    struct condvar_waiter *previous, *next;
    bool is_signalled;
    wakeup_t wakeup;         /* of a fiber */
    pthread_cond_t *wake_by; /* of a thread */
} waiter_t;

static void remove_waiter(condvar_t *self, const waiter_t *waiter) {
    *(waiter->previous ? &waiter->previous->next : &self->first) = waiter->next;
    *(waiter->next ? &waiter->next->previous : &self->last) = waiter->previous;
}

static void wait_as_thread(waiter_t *waiter, pthread_mutex_t *mutex, int64_t until_ms) {
    pthread_cond_t wake_by = PTHREAD_COND_INITIALIZER;
    struct timespec until = {until_ms / SECOND_MS, until_ms % SECOND_MS * 1000000};
    waiter->wake_by = &wake_by;
    while (!waiter->is_signalled &&
           pthread_cond_clockwait(&wake_by, mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT)
        continue;
    waiter->wake_by = NULL;
    pthread_cond_destroy(&wake_by);
}

static void await_unlocked(waiter_t *waiter, pthread_mutex_t *mutex, int64_t until_ms) {
    pthread_mutex_unlock(mutex);
    fiber_await(&waiter->wakeup, until_ms);
    pthread_mutex_lock(mutex);
}

static void wait_as_fiber(waiter_t *waiter, pthread_mutex_t *mutex, int64_t until_ms) {
    waiter->wakeup = fiber_wakeup();
    await_unlocked(waiter, mutex, until_ms);
    /* The signal came just as the time ran out, and its wakeup points at this stack. */
    if (waiter->is_signalled && !waiter->wakeup.has_arrived)
        await_unlocked(waiter, mutex, FIBER_FOREVER);
}

bool condvar_wait(condvar_t *self, pthread_mutex_t *mutex, int64_t until_ms) {
    waiter_t waiter = {.previous = self->last};
    *(self->last ? &self->last->next : &self->first) = &waiter;
    self->last = &waiter;
    (fiber_current() ? wait_as_fiber : wait_as_thread)(&waiter, mutex, until_ms);
    if (!waiter.is_signalled)
        remove_waiter(self, &waiter);
    return waiter.is_signalled;
}

void condvar_signal(condvar_t *self) {
    waiter_t *waiter = self->first;
    if (!waiter)
        return;
    remove_waiter(self, waiter);
    waiter->is_signalled = true;
    if (waiter->wake_by)
        pthread_cond_signal(waiter->wake_by);
    else
        mailbox_post_one(waiter->wakeup.mailbox, &waiter->wakeup);
}

void condvar_broadcast(condvar_t *self) {
    while (self->first)
        condvar_signal(self);
}
