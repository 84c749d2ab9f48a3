/* Accepting connections on the first event loop, and giving each to the loop that has fewest.
 *
 * At the limit, a newcomer takes the place of the connection that has been idle longest, or else of
 * the request that is arriving most slowly. When all are in use, it waits in the kernel's queue,
 * and replies end their connections until there is room. */
#ifndef GATEWAY_HTTP_ACCEPTOR_H
#define GATEWAY_HTTP_ACCEPTOR_H

#include "gateway/http/loop.h"

typedef struct acceptor acceptor_t;

/* Call it before the loops start. Destroy it even after a failure. */
status_t acceptor_open(acceptor_t **self_p, server_state_t *server, loop_t *const *loops,
                       size_t loop_count, problem_t *problem);
/* Takes the connections that are waiting, and closes the listeners. Returns when that is done. */
void acceptor_close(acceptor_t *self);
/* After the loops have stopped. Harmless on NULL. */
void acceptor_destroy(acceptor_t **self_p);

#endif
