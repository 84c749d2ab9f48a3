/* The thread that owns a client's sockets, one an endpoint, and carries every other thread's
 * requests over them. Sockets then do not multiply with threads, and requests travel in bursts. */
#ifndef PROTO_CLIENT_IO_THREAD_H
#define PROTO_CLIENT_IO_THREAD_H

#include "proto/client/delivery.h"
#include "proto/client/network.h"

typedef struct io_thread io_thread_t;

io_thread_t *io_thread_start(network_t *network);
/* Ends every delivery at once, now and from now on. */
void io_thread_close(io_thread_t *self);
/* Nobody may be inside io_thread_deliver. */
void io_thread_stop(io_thread_t **self_p);

/* Sends them all and returns once each has an outcome, at the latest when its time is up. Replies
 * are copied into `arena`. */
void io_thread_deliver(io_thread_t *self, queue_t *deliveries, arena_t *arena);

/* Ends the deliveries that wait for that endpoint as if their connection had broken. */
void io_thread_cancel(io_thread_t *self, const endpoint_t *endpoint);

#endif
