/* Refusing a destination that leads back to its own link through this service. */
#ifndef GATEWAY_SERVICE_LINKS_CYCLES_H
#define GATEWAY_SERVICE_LINKS_CYCLES_H

#include "gateway/service/operation.h"

/* Whether any of a link's destinations is a short link of ours. */
bool cycles_are_possible(const operation_t *operation, const link_t *link);

/* ST_REDIRECT_LOOP if writing `link` would close a loop of up to eight links, by any rule or
 * fallback. Only destinations that `before` did not have are followed, so a link can be disabled or
 * retitled while it is in a loop that slipped through, or while the next link's shard is down.
 * `before` is NULL for a new link. */
status_t cycles_check(const operation_t *operation, const behaviour_t *before, const link_t *link);

#endif
