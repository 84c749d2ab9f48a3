/* A replica's sockets to the other replicas. Sending never blocks, and may lose the message. Only
 * one thread may use them. */
#ifndef ACTORS_REPLICA_PEER_SOCKETS_H
#define ACTORS_REPLICA_PEER_SOCKETS_H

#include "proto/client/network.h"
#include "proto/wire/messages.h"

typedef struct peer_sockets peer_sockets_t;

/* A socket that has been silent for `timeout_ms` is closed, and opened again when it is next used.
 */
peer_sockets_t *peer_sockets_new(network_t *network, int64_t timeout_ms);
void peer_sockets_destroy(peer_sockets_t **self_p);

void peer_sockets_send(peer_sockets_t *self, const replica_t *to, const shipment_t *shipment);

/* Waits until an acknowledgement has come, one of two descriptors is readable, or the time is up. A
 * descriptor may be -1. */
void peer_sockets_wait(peer_sockets_t *self, int first, int second, int64_t timeout_ms);
/* False when none is waiting. Acknowledgements from a program below the minimum are dropped, so its
 * replica counts as down, gets no data and is never in sync. */
bool peer_sockets_receive(peer_sockets_t *self, uint64_t minimum_program, arena_t *arena,
                          shipment_ack_t *ack);

#endif
