/* The shard: the links of the slots that it owns. */
#ifndef ACTORS_SHARD_SHARD_H
#define ACTORS_SHARD_SHARD_H

#include "actors/runtime/actor.h"

extern const actor_t shard_actor;

#endif
