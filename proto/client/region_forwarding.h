/* Passing requests on to the regions that decide them. */
#ifndef PROTO_CLIENT_REGION_FORWARDING_H
#define PROTO_CLIENT_REGION_FORWARDING_H

#include "proto/client/client.h"

/* Forwards the exchanges that an actor has answered with `elsewhere`. */
void forward_all(client_t *client, arena_t *arena, exchange_t *exchanges, size_t count,
                 int64_t give_up_at_ms);

/* Like client_ask_all, but passes nothing on. */
void client_ask_here(client_t *self, arena_t *arena, exchange_t *exchanges, size_t count,
                     int64_t timeout_ms);

#endif
