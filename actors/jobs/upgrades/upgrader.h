/* The thread beside the directory's primary that raises the deployment's version. While that is
 * below the program's, it asks every actor, replica and region what it runs. */
#ifndef ACTORS_JOBS_UPGRADES_UPGRADER_H
#define ACTORS_JOBS_UPGRADES_UPGRADER_H

#include "proto/client/client.h"

typedef struct upgrader upgrader_t;

/* `is_exposed` says whether other processes can connect to this one. */
upgrader_t *upgrader_start(client_t *client, bool is_exposed);
void upgrader_stop(upgrader_t **self_p);

#endif
