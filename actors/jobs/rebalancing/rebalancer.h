/* Keeps the slots evenly spread. It runs beside the directory, and works only through messages: the
 * directory's record says how far a move is, so a mover that starts finds it there and rolls it
 * back. */
#ifndef ACTORS_JOBS_REBALANCING_REBALANCER_H
#define ACTORS_JOBS_REBALANCING_REBALANCER_H

#include "proto/config/settings.h"
#include "proto/client/client.h"

typedef struct mover mover_t;

mover_t *mover_start(client_t *client, const settings_t *settings);
/* Rolls back a move that is under way. */
void mover_stop(mover_t **self_p);

#endif
