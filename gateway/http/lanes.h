/* Lanes answer the visits of busy connections without waking each one's worker.
 *
 * Between requests, a worker lends its connection to a lane: one thread for each core, which waits
 * on many connections at once. The lane looks at a request without taking it from the socket. If it
 * is a plain one that can be answered from memory, the lane does so. Otherwise the worker gets the
 * connection back, and civetweb finds the request untouched. */
#ifndef GATEWAY_HTTP_LANES_H
#define GATEWAY_HTTP_LANES_H

#include "gateway/http/request.h"

typedef struct lanes lanes_t;

/* Leaves a reply in the request's output; or returns false, having done nothing. Must not wait. */
typedef bool lane_handler_fn(request_t *request, void *context);

lanes_t *lanes_start(lane_handler_fn *handler, void *context);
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
