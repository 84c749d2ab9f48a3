/* The allocator: leases ranges of IDs to gateways, never the same one twice. */
#ifndef ACTORS_ALLOCATOR_ALLOCATOR_H
#define ACTORS_ALLOCATOR_ALLOCATOR_H

#include "actors/runtime/actor.h"
#include "proto/base/clock.h"

#define RANGE_LIFETIME_MS DAY_MS
/* How long after its expiry a range's row is kept. */
#define RANGE_KEPT_MS (7 * DAY_MS)

extern const actor_t allocator_actor;

#endif
