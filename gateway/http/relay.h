/* Passing one request to a worker and its reply back, from a fiber of the client's event loop. */
#ifndef GATEWAY_HTTP_RELAY_H
#define GATEWAY_HTTP_RELAY_H

#include "gateway/http/connection.h"

/* The caller holds a permit for a worker, and has taken the request out of the input. If
 * `streams_body`, the body is yet to be taken out, and the request's slices do not outlast the
 * call.
 *
 * Returns once the worker is free, with the reply's last bytes perhaps still in the output. Sets
 * the request's `must_close`. A failure means that nothing was sent, and is in the request's
 * problem. */
status_t relay_request(connection_t *connection, request_t *request, bool streams_body);

#endif
