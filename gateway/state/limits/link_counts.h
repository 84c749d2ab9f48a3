/* Counting what a tenant has at the shards. */
#ifndef GATEWAY_STATE_LIMITS_LINK_COUNTS_H
#define GATEWAY_STATE_LIMITS_LINK_COUNTS_H

#include "proto/client/client.h"

/* Fails unless every shard answers. `count` then has the sums of those that did. */
status_t link_count_ask(client_t *client, arena_t *arena, slice_t tenant_id, int64_t timeout_ms,
                        link_count_t *count, problem_t *problem);

#endif
