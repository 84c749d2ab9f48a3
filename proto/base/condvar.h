/* A condition variable on which both threads and fibers can wait. Every call needs the mutex that
 * guards the condition. */
#ifndef PROTO_BASE_CONDVAR_H
#define PROTO_BASE_CONDVAR_H

#include <pthread.h>

#include "proto/base/fiber.h"

/* Zeroed is ready, and it needs no clean-up. */
typedef struct {
    struct condvar_waiter *first, *last;
} condvar_t;

/* Like pthread_cond_wait; false once clock_steady_ms() has reached `until_ms`, which may be
 * FIBER_FOREVER. */
bool condvar_wait(condvar_t *self, pthread_mutex_t *mutex, int64_t until_ms);
/* Wakes the one that has waited longest. */
void condvar_signal(condvar_t *self);
void condvar_broadcast(condvar_t *self);

#endif
