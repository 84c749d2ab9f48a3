/* A semaphore with a bounded queue: a few threads at a time may do something costly, and a few more
 * may wait for their turn. */
#ifndef PROTO_BASE_GATE_H
#define PROTO_BASE_GATE_H

#include "proto/base/clock.h"
#include "proto/base/condvar.h"

typedef struct {
    unsigned inside_max;
    unsigned waiting_max;
    unsigned inside;
    unsigned waiting;
    pthread_mutex_t lock;
    condvar_t has_room;
} gate_t;

/* An initialiser. A gate needs no clean-up. */
#define GATE(inside_max, waiting_max)                                                              \
    { (inside_max), (waiting_max), .lock = PTHREAD_MUTEX_INITIALIZER }

/* False when too many are waiting already, or no turn came within `timeout_ms`. */
bool gate_enter(gate_t *self, int64_t timeout_ms);
/* Call it once for each gate_enter that returned true. */
void gate_leave(gate_t *self);

#endif
