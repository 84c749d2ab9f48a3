/* A replica's sockets to the others. Sending never waits and promises nothing. For one thread. */
#ifndef ACTORS_REPLICA_PEER_SOCKETS_H
#define ACTORS_REPLICA_PEER_SOCKETS_H

#include "proto/client/network.h"
#include "proto/wire/messages.h"

typedef struct lines lines_t;

/* A line that has been silent for `timeout_ms` is made anew, or closed if it is not used. */
lines_t *lines_new(network_t *network, int64_t timeout_ms);
void lines_destroy(lines_t **self_p);

void lines_send(lines_t *self, const replica_t *to, const shipment_t *shipment);

/* Waits until a receipt has come, one of two descriptors is readable, or the time is up. A
 * descriptor may be -1. */
void lines_wait(lines_t *self, int first, int second, int64_t timeout_ms);
/* False when none is waiting. Receipts from a program below the minimum are dropped, so its replica
 * counts as down, gets no data and is never in sync. */
bool lines_receive(lines_t *self, uint64_t minimum_program, arena_t *arena,
                   shipment_receipt_t *receipt);

#endif
