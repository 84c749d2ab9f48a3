/* The connection to one endpoint: its socket, whether it is up, and the deliveries that are waiting
 * on it. Only the I/O thread uses it. */
#ifndef PROTO_CLIENT_PEER_H
#define PROTO_CLIENT_PEER_H

#include "proto/client/delivery.h"
#include "proto/client/network.h"

enum { PEER_POLL_ITEMS = 2 };

typedef struct peer peer_t;

peer_t *peer_new(network_t *network, const endpoint_t *endpoint, int64_t now_ms);
/* Fails whatever is still waiting. */
void peer_destroy(peer_t **self_p);

const endpoint_t *peer_endpoint(const peer_t *self);
void peer_accept(peer_t *self, delivery_t *delivery, int64_t now_ms);
void peer_fail_all(peer_t *self);

/* Fills PEER_POLL_ITEMS items, and returns when peer_serve is next due even without an event. */
int64_t peer_prepare_poll(peer_t *self, zmq_pollitem_t *items);
void peer_serve(peer_t *self, const zmq_pollitem_t *items, int64_t now_ms);

/* Call this after this process was itself paused, when the silence says nothing about the peer. */
void peer_reset_silence(peer_t *self, int64_t now_ms);
bool peer_is_unused(const peer_t *self, int64_t now_ms);

#endif
