/* Slowing an address that asks for too many codes that do not exist. Only a look-up tells a link
 * from a miss, so none is refused: the address's look-ups take turns, and each miss holds up the
 * next. */
#ifndef GATEWAY_REDIRECT_MISSES_H
#define GATEWAY_REDIRECT_MISSES_H

#include "gateway/http/request.h"
#include "gateway/service/service.h"

/* One visit's look-up. The request's party is the address that it counts against. */
typedef struct {
    const service_t *service;
    request_t *request;
    bool is_charged, is_throttled;
} miss_guard_t;

/* Call it before asking a shard. The request may be deferred. */
status_t miss_guard_admit(miss_guard_t *self);
/* Call it with the look-up's outcome, cached or not. ST_RATE_LIMITED, with the reply delayed, for a
 * miss beyond the allowance. */
status_t miss_guard_conclude(miss_guard_t *self, bool is_miss);

#endif
