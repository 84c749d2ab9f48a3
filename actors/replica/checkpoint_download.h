/* Fetching a checkpoint of another replica's database, on a thread of its own. */
#ifndef ACTORS_REPLICA_CHECKPOINT_DOWNLOAD_H
#define ACTORS_REPLICA_CHECKPOINT_DOWNLOAD_H

#include "proto/client/client.h"
#include "storage/core/store.h"

typedef struct download download_t;

/* `merge` is the role's, and may be NULL. */
download_t *download_start(client_t *client, const identity_t *identity, uint64_t source,
                           store_merge_fn *merge);
/* Removes whatever is left of it. */
void download_stop(download_t **self_p);

/* False while it runs. Then `path` is that of the verified copy, or NULL after a failure. */
bool download_has_ended(const download_t *self, const char **path);

#endif
