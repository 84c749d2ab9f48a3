/* Host names are looked up in the background, so that no request, heartbeat or failover waits for
 * DNS. ZeroMQ and libcurl are only ever given numeric addresses: ZeroMQ would resolve a name on the
 * one thread that carries all of the process's traffic. Any thread may call these. */
#ifndef PROTO_CLIENT_RESOLVER_H
#define PROTO_CLIENT_RESOLVER_H

#include <netinet/in.h>

#include "proto/model/cluster/endpoint.h"

enum { HOST_MAX_ADDRESSES = 8 };

typedef enum {
    HOST_FOUND,
    HOST_PENDING, /* its first lookup has not ended */
    HOST_UNKNOWN, /* no lookup has succeeded yet */
} host_state_t;

typedef struct {
    size_t count;
    char items[HOST_MAX_ADDRESSES][INET6_ADDRSTRLEN];
} host_addresses_t;

bool host_is_name(slice_t host);

/* Gives the last addresses that the name had, which also serve while DNS is failing. It starts
 * another lookup if they are a few seconds old, or sooner unless the caller's connection
 * `is_working`. `family` is AF_INET or AF_UNSPEC. */
host_state_t resolver_find(slice_t name, int family, bool is_working, host_addresses_t *addresses);

/* Keeps `numeric`, which starts empty, at the address that a socket to `endpoint` should connect
 * to. One that is working stays for as long as the name has it. */
host_state_t resolver_track(const endpoint_t *endpoint, bool is_working, endpoint_t *numeric);

#endif
