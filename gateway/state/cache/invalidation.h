/* Drops changed links from the cache by following each shard's log. A follower asks for what comes
 * after its position, so it cannot miss a change without being told. When the deployment is
 * restored from a backup, the gateway drops all its cached links, and the IDs that it has leased.
 */
#ifndef GATEWAY_STATE_CACHE_INVALIDATION_H
#define GATEWAY_STATE_CACHE_INVALIDATION_H

#include "gateway/state/cache/cache.h"
#include "proto/client/id_pool.h"

typedef struct invalidation invalidation_t;

invalidation_t *invalidation_start(client_t *client, cache_t *cache, id_pool_t *ids,
                                   metrics_t *metrics);
void invalidation_stop(invalidation_t **self_p);

/* Whether every shard has been tried, and one with slots has answered. */
bool invalidation_is_ready(const invalidation_t *self);

#endif
