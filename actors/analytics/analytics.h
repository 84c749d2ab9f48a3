/* Analytics: keeps the click log, counts each click once, and answers stats from rollups. */
#ifndef ACTORS_ANALYTICS_ANALYTICS_H
#define ACTORS_ANALYTICS_ANALYTICS_H

#include "actors/runtime/actor.h"

extern const actor_t analytics_actor;

#endif
