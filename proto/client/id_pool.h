/* The IDs that this process has leased. It fetches the next range before the current one runs out.
 */
#ifndef PROTO_CLIENT_ID_POOL_H
#define PROTO_CLIENT_ID_POOL_H

#include "proto/client/client.h"

typedef struct id_pool id_pool_t;

id_pool_t *id_pool_start(client_t *client, metrics_t *metrics);
void id_pool_stop(id_pool_t **self_p);

bool id_pool_has_leased(const id_pool_t *self);

/* Abandons the IDs that it holds, and leases others. */
void id_pool_drop_ranges(id_pool_t *self);

/* The code of an ID that nobody else has or will have. Waits for a lease if the pool is empty. */
status_t id_pool_next_code(id_pool_t *self, arena_t *arena, int64_t timeout_ms, slice_t *code,
                           problem_t *problem);

#endif
