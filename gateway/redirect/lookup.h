/* Finding a visited link: in the cache, else at its shard. */
#ifndef GATEWAY_REDIRECT_LOOKUP_H
#define GATEWAY_REDIRECT_LOOKUP_H

#include "gateway/redirect/origin.h"
#include "gateway/service/service.h"

/* A visitor who has asked for too many codes that do not exist gets only what is cached, and
 * ST_RATE_LIMITED for the rest. The request may be deferred. */
status_t lookup_target(const service_t *service, request_t *request, const origin_t *origin,
                       const link_name_t *name, target_t *target);

/* The parts of a fetch. `name` and `target` must last as long as the exchange. */
exchange_t lookup_question(const link_name_t *name, target_t *target);
fetched_t lookup_answer(arena_t *arena, const exchange_t *exchange);
/* Such a link is not cached until analytics has been asked too. */
bool lookup_may_be_spent(const target_t *target);

#endif
