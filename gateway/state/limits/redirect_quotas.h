/* Which tenants have used up this month's redirect_quota. A thread asks analytics; the redirect
 * path only reads the answer. */
#ifndef GATEWAY_STATE_LIMITS_REDIRECT_QUOTAS_H
#define GATEWAY_STATE_LIMITS_REDIRECT_QUOTAS_H

#include "proto/client/directory_cache.h"

typedef struct redirect_quotas redirect_quotas_t;

redirect_quotas_t *redirect_quotas_start(client_t *client, directory_cache_t *directory_cache,
                                         metrics_t *metrics);
void redirect_quotas_stop(redirect_quotas_t **self_p);

/* Whether it has asked once, so that a new gateway does not let a spent tenant through. */
bool redirect_quotas_are_ready(const redirect_quotas_t *self);

/* Takes no lock for a tenant that is within its quota, as a rule. */
bool redirect_quotas_are_spent(redirect_quotas_t *self, slice_t tenant_id);

#endif
