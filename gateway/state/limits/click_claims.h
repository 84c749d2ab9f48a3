/* Asking a limited link's shard for clicks. */
#ifndef GATEWAY_STATE_LIMITS_CLICK_CLAIMS_H
#define GATEWAY_STATE_LIMITS_CLICK_CLAIMS_H

#include "proto/client/client.h"

/* `claim` and `grant` must last as long as the exchange. */
exchange_t click_claim_exchange(const click_claim_t *claim, click_grant_t *grant);

/* Sends the claim, with analytics' total if the shard needs it to start counting. `target` is the
 * link as the caller knows it. Each of the up to three requests may take `timeout_ms`. */
status_t click_claim_send(client_t *client, arena_t *arena, const target_t *target,
                          click_claim_t claim, int64_t timeout_ms, click_grant_t *grant);

#endif
