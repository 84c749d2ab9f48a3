/* Notices that the deployment has been restored from a backup, and makes the gateway forget what
 * it has from the one that was lost. */
#ifndef GATEWAY_RESTORES_H
#define GATEWAY_RESTORES_H

#include "gateway/redirect/cache.h"
#include "proto/client/id_pool.h"

typedef struct restores restores_t;

restores_t *restores_start(client_t *client, cache_t *cache, id_pool_t *ids);
void restores_stop(restores_t **self_p);

#endif
