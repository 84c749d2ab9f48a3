/* Lanes answer the visits and plain creates of busy connections without waking each one's worker.
 *
 * Between requests, a worker lends its connection to a lane: one thread for each core, which waits
 * on many connections at once. The lane looks at a request without taking it from the socket. If it
 * is a plain one that can be answered from memory, the lane does so. If it takes one message, the
 * lane sets it aside meanwhile, and posts the messages of a round together. Otherwise the worker
 * gets the connection back, and civetweb finds the request untouched. */
#ifndef GATEWAY_HTTP_LANES_H
#define GATEWAY_HTTP_LANES_H

#include "gateway/http/backlog.h"
#include "gateway/http/request.h"

typedef struct lanes lanes_t;

typedef enum {
    REQUEST_DECLINED,  /* nothing was done */
    REQUEST_ANSWERED,  /* the reply is in the request's output */
    REQUEST_SUSPENDED, /* it will soon come to the outbox's `reply_to`, and then be handled again */
    REQUEST_HANDED_OVER, /* it has begun and must now wait, so its worker handles it again */
} lane_outcome_t;

/* Must not wait; except after a hand-over, when there is no outbox and it must answer. */
typedef lane_outcome_t lane_handler_fn(request_t *request, outbox_t *outbox, void *context);

lanes_t *lanes_start(lane_handler_fn *handler, void *context, backlog_t *backlog);
/* No connection may be on loan. Harmless on NULL. */
void lanes_stop(lanes_t **self_p);

typedef struct {
    /* From the worker. */
    int descriptor;
    connection_t *connection;
    slice_t peer;
    int64_t timeout_ms;

    /* From the lane. */
    _Atomic uint64_t bytes_taken;
    bool must_close;
    buffer_t unsent; /* what the socket had no room for; the worker sends and frees it */
} loan_t;

/* Returns when the lane has given the connection back. */
void lanes_lend(lanes_t *self, loan_t *loan);

#endif
