/* Link quotas. A gateway creates a tenant's links under a lease from the directory, which its
 * requests share for a moment; proto/model/accounts/quota_ledger.h has the rules. */
#ifndef GATEWAY_STATE_LIMITS_QUOTAS_H
#define GATEWAY_STATE_LIMITS_QUOTAS_H

#include "proto/client/client.h"

typedef struct quotas quotas_t;

quotas_t *quotas_start(client_t *client, int64_t timeout_ms, metrics_t *metrics);
/* Returns the leases that it still holds. */
void quotas_stop(quotas_t **self_p);

typedef struct {
    size_t links;
    int64_t deadline_ms;      /* for the `latest_start_ms` of each create */
    struct held_lease *lease; /* NULL for a tenant without a quota */
} quota_grant_t;

/* Admits between one and `wanted` creates that may take `timeout_ms`; all of them, at no cost, for
 * a tenant without a quota. Gives ST_QUOTA if the tenant is at its quota, and ST_BUSY if the rest
 * of it stays leased to others for that long. */
status_t quotas_admit(quotas_t *self, const tenant_t *tenant, size_t wanted, int64_t timeout_ms,
                      quota_grant_t *grant, problem_t *problem);

typedef struct {
    size_t made;
    size_t in_doubt;  /* they failed, but may yet be made */
    size_t elsewhere; /* another region made them, and they are on their way here */
} quota_use_t;

/* Ends a grant. What it did not use is free again. */
void quotas_settle(quotas_t *self, const quota_grant_t *grant, quota_use_t use);

#endif
