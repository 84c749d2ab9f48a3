/* One request frame on its way to an endpoint, and what became of it. */
#ifndef PROTO_CLIENT_DELIVERY_H
#define PROTO_CLIENT_DELIVERY_H

#include <semaphore.h>

#include "proto/base/mailbox.h"
#include "proto/client/endpoint.h"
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

    /* For a sender that does not sleep, and gets its token back instead. */
    letter_t *token;
    mailbox_t *reply_to;
    outbox_t *returns; /* the courier's */
} errand_t;

typedef struct {
    letter_t letter;
    endpoint_t endpoint;
    slice_t id;
    slice_t frame;
    int64_t give_up_at_ms; /* on the steady clock */

    errand_t *errand;
    delivery_outcome_t outcome;
    wire_reply_t reply;
} delivery_t;

/* Hands the delivery back to its sender, who may free it at once. */
static inline void delivery_finish(delivery_t *self, delivery_outcome_t outcome) {
    errand_t *errand = self->errand;
    self->outcome = outcome;
    if (--errand->remaining)
        return;
    if (!errand->token) {
        sem_post(&errand->done);
        return;
    }
    if (errand->returns->to != errand->reply_to)
        outbox_post(errand->returns);
    errand->returns->to = errand->reply_to;
    letters_push(&errand->returns->letters, errand->token);
}

#endif
