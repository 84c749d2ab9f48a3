/* This region's dealings with the others. It runs beside the directory, and works only through
 * messages, so one that starts finds all that it needs in the directory's records. */
#ifndef ACTORS_JOBS_REGIONS_REGION_SYNC_H
#define ACTORS_JOBS_REGIONS_REGION_SYNC_H

#include "proto/config/settings.h"
#include "proto/client/client.h"

typedef struct envoy envoy_t;

/* Whether there is anything for one to do. */
bool envoy_is_needed(client_t *client, const settings_t *settings);

/* `endpoint` is where other regions can reach this one; home needs none. */
envoy_t *envoy_start(network_t *network, client_t *client, const settings_t *settings,
                     const endpoint_t *endpoint);
void envoy_stop(envoy_t **self_p);

/* NULL unless this deployment must not go on. */
const problem_t *envoy_failure(const envoy_t *self);

#endif
