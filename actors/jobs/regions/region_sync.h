/* This region's dealings with the others. It runs beside the directory, and works only through
 * messages, so one that starts finds all that it needs in the directory's records. */
#ifndef ACTORS_JOBS_REGIONS_REGION_SYNC_H
#define ACTORS_JOBS_REGIONS_REGION_SYNC_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct region_sync region_sync_t;

/* Whether there is anything for one to do. */
bool region_sync_is_needed(client_t *client, const settings_t *settings);

/* `endpoint` is where other regions can reach this one; home needs none. */
region_sync_t *region_sync_start(network_t *network, client_t *client, const settings_t *settings,
                                 const endpoint_t *endpoint);
void region_sync_stop(region_sync_t **self_p);

/* NULL unless this deployment must not go on. */
const problem_t *region_sync_failure(const region_sync_t *self);

#endif
