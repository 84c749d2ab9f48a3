/* Keeps the slots evenly spread. It runs beside the directory, and works only through messages: the
 * directory's record says how far a move is, so a mover that starts finds it there and rolls it
 * back. */
#ifndef ACTORS_JOBS_REBALANCING_REBALANCER_H
#define ACTORS_JOBS_REBALANCING_REBALANCER_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct rebalancer rebalancer_t;

rebalancer_t *rebalancer_start(client_t *client, const settings_t *settings);
/* Rolls back a move that is under way. */
void rebalancer_stop(rebalancer_t **self_p);

#endif
