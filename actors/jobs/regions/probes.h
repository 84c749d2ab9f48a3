/* Finds out which region is at each --peer address. */
#ifndef ACTORS_JOBS_REGIONS_PROBES_H
#define ACTORS_JOBS_REGIONS_PROBES_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct probes probes_t;

/* Starts from the addresses that the cluster record already lists. */
probes_t *probes_new(network_t *network, const settings_t *settings, const cluster_t *here);
void probes_destroy(probes_t **self_p);

/* Tries each address that is not known to be a live region's. It fails only on the first run of a
 * deployment that has not joined any region yet, if the answer shows that it was set up wrongly. */
status_t probes_run(probes_t *self, arena_t *arena, const cluster_t *here, problem_t *problem);

/* The deployments that have answered, each with its addresses as `peers`. */
region_list_t probes_reached(const probes_t *self, arena_t *arena);

#endif
