/* Link quotas. A gateway counts a tenant's links at the shards, and then admits creates against
 * that count for a second at most, so its own creates never pass the quota however many run at
 * once. */
#ifndef GATEWAY_STATE_LIMITS_QUOTAS_H
#define GATEWAY_STATE_LIMITS_QUOTAS_H

#include "proto/client/client.h"

typedef struct quotas quotas_t;

quotas_t *quotas_new(client_t *client, int64_t timeout_ms);
void quotas_destroy(quotas_t **self_p);

/* Admits between one and `wanted` creates, or gives ST_QUOTA. The tenant must have a link quota. */
status_t quotas_admit(quotas_t *self, arena_t *arena, const tenant_t *tenant, size_t wanted,
                      size_t *admitted, problem_t *problem);
/* Ends admitted creates, of which `made` may have made a link. */
void quotas_settle(quotas_t *self, const tenant_t *tenant, size_t admitted, size_t made);

/* The tenant's links now; fails unless every shard answers. */
status_t quotas_count_links(quotas_t *self, arena_t *arena, slice_t tenant_id, link_count_t *count,
                            problem_t *problem);

#endif
