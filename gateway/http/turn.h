/* One turn of a connection that is ready: reading what has arrived, serving each request that is
 * whole, and deciding what the connection waits for next. */
#ifndef GATEWAY_HTTP_TURN_H
#define GATEWAY_HTTP_TURN_H

#include "gateway/http/connection.h"

/* While draining, a connection that is in use gets this long to send a last request. */
enum { DRAIN_IDLE_MS = 300 };

/* What a fiber reuses from turn to turn. It starts zeroed. */
typedef struct turn_memory {
    struct turn_memory *next_spare;
    request_t request;
    buffer_t input;
} turn_memory_t;

/* Runs in a fiber. The connection may be gone afterwards. */
void turn_take(connection_t *self, turn_memory_t *memory);
void turn_memory_free(turn_memory_t *memory);

#endif
