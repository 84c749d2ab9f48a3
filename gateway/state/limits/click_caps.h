/* Ends links that have had their max_clicks. The redirect path only notes which such links are
 * being visited; a thread asks analytics for their totals, and tells the shard when one is spent.
 */
#ifndef GATEWAY_STATE_LIMITS_CLICK_CAPS_H
#define GATEWAY_STATE_LIMITS_CLICK_CAPS_H

#include "gateway/state/cache/cache.h"
#include "proto/client/client.h"

typedef struct click_caps click_caps_t;

click_caps_t *click_caps_start(client_t *client, cache_t *cache, metrics_t *metrics);
void click_caps_stop(click_caps_t **self_p);

/* Watches the link's total for a while. Sends no message and never waits. */
void click_caps_watch(click_caps_t *self, const click_link_t *link, uint64_t max_clicks);

/* Whether the link is spent, if analytics says so quickly. For a link that has just been fetched,
 * since whoever was watching it may have stopped. */
bool click_caps_are_reached(click_caps_t *self, arena_t *arena, const click_link_t *link,
                            uint64_t max_clicks);

#endif
