/* Spends the clicks of limited links, so that no more visitors get through than a link allows.
 *
 * A click is on the shard's disk, as spent or as leased, before its visitor is redirected. Visitors
 * who wait for the same link share one claim. For a busy link, the claim also asks for a lease of
 * about as many clicks as it has lately had. A lease ends after CLICK_LEASE_USE_MS, and what is
 * left of it goes back, so that visitors at other gateways get the last clicks. */
#ifndef GATEWAY_STATE_LIMITS_CLICK_LEASES_H
#define GATEWAY_STATE_LIMITS_CLICK_LEASES_H

#include "gateway/state/cache/cache.h"
#include "proto/client/client.h"

typedef struct click_leases click_leases_t;

click_leases_t *click_leases_start(client_t *client, cache_t *cache, metrics_t *metrics,
                                   int64_t timeout_ms);
/* Gives every lease back. Call it after the last visit, while the client still runs. */
void click_leases_stop(click_leases_t **self_p);

/* Spends a click if one is in hand. Sends no message and never waits. */
bool click_leases_spend_at_once(click_leases_t *self, slice_t domain, const target_t *target);

/* Spends a click, and waits for the shard if need be. ST_QUOTA if the link has none left, ST_BUSY
 * if other gateways held its last ones for the whole timeout, or the shard's failure. */
status_t click_leases_spend(click_leases_t *self, slice_t domain, const target_t *target);

#endif
