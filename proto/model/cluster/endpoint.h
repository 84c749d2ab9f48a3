/* Where a ZeroMQ socket is: tcp://HOST:PORT, or inproc:// for an actor in this process. */
#ifndef PROTO_MODEL_CLUSTER_ENDPOINT_H
#define PROTO_MODEL_CLUSTER_ENDPOINT_H

#include "proto/base/status.h"
#include "proto/model/cluster/cluster.h"

typedef struct {
    char text[ENDPOINT_MAX_BYTES];
} endpoint_t;

/* Accepts only tcp://HOST:PORT, since CZMQ gives other spellings meanings of its own. Port 0 asks
 * for any free one, and the host * or 0.0.0.0 for all addresses. */
status_t endpoint_parse(slice_t text, endpoint_t *endpoint, problem_t *problem);

endpoint_t endpoint_of_tcp(slice_t host, unsigned port);
endpoint_t endpoint_of_member(uint64_t member);

bool endpoint_is_tcp(const endpoint_t *self);
/* The rest are for tcp:// endpoints. An IPv6 host keeps its brackets. */
slice_t endpoint_host(const endpoint_t *self);
unsigned endpoint_port(const endpoint_t *self);
bool endpoint_is_loopback(const endpoint_t *self);
bool endpoint_is_wildcard(const endpoint_t *self);

/* The host as a numeric address, which binding needs. */
status_t endpoint_resolve(const endpoint_t *self, endpoint_t *numeric, problem_t *problem);
/* This machine's address on the way to `peer`, with port 0. Sends nothing. */
status_t endpoint_local_address_for(const endpoint_t *peer, endpoint_t *own, problem_t *problem);

#endif
