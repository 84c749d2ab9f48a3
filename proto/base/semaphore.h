/* A semaphore with a bounded queue: a few threads at a time may do something costly, and a few more
 * may wait for their turn. */
#ifndef PROTO_BASE_SEMAPHORE_H
#define PROTO_BASE_SEMAPHORE_H

#include "proto/base/clock.h"
#include "proto/base/condvar.h"

typedef struct {
    unsigned inside_max;
    unsigned waiting_max;
    unsigned inside;
    unsigned waiting;
    pthread_mutex_t lock;
    condvar_t has_room;
} semaphore_t;

/* An initialiser. A semaphore needs no clean-up. */
#define SEMAPHORE(inside_max, waiting_max)                                                         \
    { (inside_max), (waiting_max), .lock = PTHREAD_MUTEX_INITIALIZER }

/* False when too many are waiting already, or no turn came within `timeout_ms`. */
bool semaphore_acquire(semaphore_t *self, int64_t timeout_ms);
/* Call it once for each semaphore_acquire that returned true. */
void semaphore_release(semaphore_t *self);

#endif
