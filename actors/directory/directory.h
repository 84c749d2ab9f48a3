/* The directory: who belongs to the deployment, which shard owns each slot, and the tenants with
 * their keys and domains. */
#ifndef ACTORS_DIRECTORY_DIRECTORY_H
#define ACTORS_DIRECTORY_DIRECTORY_H

#include "actors/runtime/actor.h"

extern const actor_t directory_actor;

#endif
