/* Notices that the deployment has been restored from a backup, and makes the gateway forget what
 * it has from the one that was lost. */
#ifndef GATEWAY_STATE_RESTORE_WATCH_H
#define GATEWAY_STATE_RESTORE_WATCH_H

#include "gateway/state/cache/cache.h"
#include "proto/client/id_pool.h"

typedef struct restores restore_watch_t;

restore_watch_t *restore_watch_start(client_t *client, cache_t *cache, id_pool_t *ids);
void restore_watch_stop(restore_watch_t **self_p);

#endif
