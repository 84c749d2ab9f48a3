/* A process's ZeroMQ: the CURVE keys that follow from the deployment's secret, the check of every
 * client's key, and sockets with safe options. A process has one. */
#ifndef PROTO_CLIENT_NETWORK_H
#define PROTO_CLIENT_NETWORK_H

#include <czmq.h>

#include "proto/model/cluster/endpoint.h"

enum { SECRET_MIN_BYTES = 32 };

typedef struct network network_t;

/* `secret` is the content of the secret file. */
network_t *network_new(slice_t secret);
/* Every socket must be gone by then. */
void network_destroy(network_t **self_p);

/* Sockets are ZeroMQ's own handles. Those who make one get NULL when the process is out of file
 * descriptors, and end it with network_close, which is harmless on NULL. */
void *network_socket(int type);
void network_close(void **socket_p);

/* A ROUTER that admits only holders of the secret once it is bound to a tcp:// endpoint. */
void *network_router(network_t *self);
/* Fills in the port if it was 0. */
status_t network_bind(void *router, endpoint_t *endpoint, problem_t *problem);
/* Makes a member of this process reachable without tcp. Call it before any client starts. */
void network_bind_member(network_t *self, void *router, uint64_t member);
bool network_has_member(const network_t *self, uint64_t member);
/* Says, also before any client starts, where others reach this process. */
void network_advertise(network_t *self, const endpoint_t *endpoint);
/* Whether the replica of that member at that endpoint is in this process. */
bool network_is_here(const network_t *self, const endpoint_t *endpoint, uint64_t member);

/* A DEALER ready to be connected to that endpoint, which must be numeric (see resolver.h). It
 * queues nothing for a peer that is down. */
void *network_dealer(network_t *self, const endpoint_t *endpoint);

#endif
