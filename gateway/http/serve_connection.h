/* One turn of a connection that is ready: reading what has arrived, serving each request that is
 * whole, and deciding what the connection waits for next. */
#ifndef GATEWAY_HTTP_SERVE_CONNECTION_H
#define GATEWAY_HTTP_SERVE_CONNECTION_H

#include "gateway/http/connection.h"

/* While draining, a connection that is in use gets this long to send a last request. */
enum { DRAIN_IDLE_MS = 300 };

/* What a fiber reuses from turn to turn. It starts zeroed. */
typedef struct fiber_buffers {
    struct fiber_buffers *next_spare;
    request_t request;
    buffer_t input;
} fiber_buffers_t;

/* Runs in a fiber. The connection may be gone afterwards. */
void serve_connection(connection_t *self, fiber_buffers_t *memory);
void fiber_buffers_free(fiber_buffers_t *memory);

#endif
