/* Quotas of stored bytes. A gateway counts a tenant's bytes at the actors, and adds an estimate for
 * each change that it admits until it counts again. */
#ifndef GATEWAY_STATE_LIMITS_STORAGE_QUOTAS_H
#define GATEWAY_STATE_LIMITS_STORAGE_QUOTAS_H

#include "proto/client/client.h"

typedef struct storage_quotas storage_quotas_t;

storage_quotas_t *storage_quotas_new(client_t *client, int64_t timeout_ms);
void storage_quotas_destroy(storage_quotas_t **self_p);

/* Whether the tenant is under its limit. If so, `bytes` are taken to be added. An actor that is
 * down refuses nobody: the last count stands in for it. */
bool storage_quotas_admit(storage_quotas_t *self, arena_t *arena, const tenant_t *tenant,
                          size_t bytes);

/* Adds the directory's bytes to the shards' count. Clears `knows_bytes` if it cannot tell them. */
void storage_quotas_add_directory(storage_quotas_t *self, arena_t *arena, slice_t tenant_id,
                                  link_count_t *count);

#endif
