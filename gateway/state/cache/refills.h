/* Reads the cached links of slots that have changed hands again, a few at a time, so that their
 * visitors do not each have to wait for the new shard. This only saves time: a link that it skips
 * stays distrusted until a visit fetches it. */
#ifndef GATEWAY_STATE_CACHE_REFILLS_H
#define GATEWAY_STATE_CACHE_REFILLS_H

#include "gateway/state/cache/cache.h"
#include "proto/client/client.h"

typedef struct refills refills_t;

refills_t *refills_start(client_t *client, cache_t *cache);
void refills_stop(refills_t **self_p);

/* Call it after distrusting them. Does not wait. */
void refills_schedule(refills_t *self, const slot_set_t *slots);

#endif
