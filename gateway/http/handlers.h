/* What the HTTP server asks of the code that answers requests. */
#ifndef GATEWAY_HTTP_HANDLERS_H
#define GATEWAY_HTTP_HANDLERS_H

#include "gateway/http/request.h"
#include "proto/config/metrics.h"

typedef struct {
    executor_t executor;
    size_t max_body_bytes; /* the request waits on the loop until its body has arrived */
    bool streams_body;     /* or else goes to its worker at once, and the body follows */
} route_plan_t;

/* On an event loop, these run in a fiber. */
typedef struct {
    /* Must not wait. It is asked again once the body is held. */
    route_plan_t (*plan)(void *context, const request_t *request);
    /* Whose share of the permits it counts against. Must not wait. */
    slice_t (*find_party)(void *context, request_t *request);
    /* For a request whose body is yet to come: replies if the head alone is reason to refuse it.
     * Returns whether it came with a valid key. */
    bool (*check_head)(void *context, request_t *request);
    /* Replies, and returns the histogram that the duration belongs in. */
    metric_t (*serve)(void *context, request_t *request);
    void *context;
} http_handlers_t;

#endif
