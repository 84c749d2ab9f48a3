/* Finding a visited link: in the cache, else at its shard. */
#ifndef GATEWAY_REDIRECT_LOOKUP_H
#define GATEWAY_REDIRECT_LOOKUP_H

#include "gateway/visitor/origin.h"

/* A visitor who has asked for too many codes that do not exist gets only what is cached, and
 * ST_RATE_LIMITED for the rest. */
status_t lookup_target(gateway_t *gateway, request_t *request, const origin_t *origin,
                       const link_name_t *name, target_t *target);

/* Asks the shard once, for a lane. The request comes to the outbox's `reply_to` when that is over.
 * NULL if it takes lookup_target. The origin and the name must last until lookup_end. */
typedef struct quick_lookup quick_lookup_t;
quick_lookup_t *lookup_begin(gateway_t *gateway, request_t *request, const origin_t *origin,
                             const link_name_t *name, outbox_t *outbox);
/* ST_OK or ST_NOT_FOUND; with any other, it takes lookup_target after all. */
status_t lookup_end(quick_lookup_t *self, target_t *target);

/* The parts of a fetch. `name` and `target` must last as long as the exchange. */
exchange_t lookup_question(const link_name_t *name, target_t *target);
fetched_t lookup_answer(arena_t *arena, const exchange_t *exchange);
/* Such a link is not cached until analytics has been asked too. */
bool lookup_may_be_spent(const target_t *target);

#endif
