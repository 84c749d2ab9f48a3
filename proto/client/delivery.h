/* One request frame on its way to an endpoint, and what became of it. */
#ifndef PROTO_CLIENT_DELIVERY_H
#define PROTO_CLIENT_DELIVERY_H

#include <semaphore.h>

#include "proto/base/fiber.h"
#include "proto/model/cluster/endpoint.h"
#include "proto/wire/envelope.h"

typedef enum {
    DELIVERY_ANSWERED,
    DELIVERY_NOT_SENT,     /* the peer is down, and certainly never saw it */
    DELIVERY_WRONG_SECRET, /* not sent either: the peer keeps failing the handshake */
    DELIVERY_LOST,         /* the connection broke after it was sent */
    DELIVERY_TIMED_OUT,    /* sent, and not answered in time */
} delivery_outcome_t;

/* The deliveries that one sender is waiting for. */
typedef struct {
    sem_t done;
    size_t remaining;
    arena_t *arena; /* the sender's, which takes the replies */

    /* A sender that is a fiber is woken by this instead of the semaphore. */
    wakeup_t wakeup;
    outbox_t *wakeups; /* the I/O thread's */
} delivery_batch_t;

typedef struct {
    queue_item_t item;
    endpoint_t endpoint;
    slice_t id;
    slice_t frame;
    int64_t give_up_at_ms; /* on the steady clock */

    delivery_batch_t *batch;
    delivery_outcome_t outcome;
    wire_reply_t reply;
} delivery_t;

/* Hands the delivery back to its sender, who may free it at once. */
static inline void delivery_finish(delivery_t *self, delivery_outcome_t outcome) {
    delivery_batch_t *batch = self->batch;
    self->outcome = outcome;
    if (--batch->remaining)
        return;
    if (!batch->wakeups) {
        sem_post(&batch->done);
        return;
    }
    queue_t one = {0};
    queue_push(&one, &batch->wakeup);
    outbox_add(batch->wakeups, batch->wakeup.mailbox, &one);
}

#endif
