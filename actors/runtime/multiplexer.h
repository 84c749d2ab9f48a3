/* Gives the actors of one process a single tcp:// port, passing each request to the member that its
 * envelope names. */
#ifndef ACTORS_RUNTIME_MULTIPLEXER_H
#define ACTORS_RUNTIME_MULTIPLEXER_H

#include "proto/client/network.h"

typedef struct multiplexer multiplexer_t;

/* Takes the socket. The first of `members` is the directory; it also gets what names nobody here.
 * NULL when the process is out of file descriptors. */
multiplexer_t *multiplexer_start(network_t *network, void **router_p, const uint64_t *members,
                                 size_t count);
void multiplexer_stop(multiplexer_t **self_p);

#endif
