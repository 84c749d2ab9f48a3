/* Decides when a worker lends its connection to a lane.
 *
 * civetweb reads ahead and does not say how far, and a lane must not answer while a request, or
 * part of one, waits in civetweb's buffer. So this adds up the lengths of the requests that were
 * served, and compares the sum with what the kernel has handed out. A connection on which the two
 * ever differ, as after pipelining or a chunked body, stays with its worker. */
#ifndef GATEWAY_HTTP_LENDING_H
#define GATEWAY_HTTP_LENDING_H

#include "gateway/http/lanes.h"

/* Zeroed for each new connection. */
typedef struct {
    uint64_t requests; /* those that civetweb read */
    uint64_t bytes;    /* of all requests */
    bool has_lost_count;
    unsigned patience; /* requests to let pass after a loan that was of no use */
    unsigned left_to_pass;
} lending_t;

/* After each request that leaves the connection open. If it suited lanes, this may last for as long
 * as a lane can answer those that follow. */
void lending_follow(lending_t *self, lanes_t *lanes, request_t *request, int64_t timeout_ms);

#endif
