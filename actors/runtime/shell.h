/* The threads and the socket around an engine. One thread owns the ROUTER and serves quick reads,
 * one writes, and one serves long reads; so no read waits behind a sync, nor a redirect behind a
 * search. */
#ifndef ACTORS_RUNTIME_SHELL_H
#define ACTORS_RUNTIME_SHELL_H

#include "actors/replica/driver.h"
#include "actors/runtime/engine.h"
#include "proto/client/network.h"

typedef struct shell shell_t;

/* Takes the socket and borrows the others. `driver` is NULL unless it is a replica. A thread for
 * which more than `queue_bytes` wait takes no further request. */
shell_t *shell_start(engine_t *engine, driver_t *driver, void **router_p, size_t queue_bytes);
/* Stops extending idle long polls, so that their senders can stop promptly. Harmless on NULL. */
void shell_wind_down(shell_t *self);
/* Answers what it has accepted, then stops. */
void shell_stop(shell_t **self_p);

#endif
