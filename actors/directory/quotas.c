/* Leases shares of tenants' link quotas to this region's gateways. */
#include "actors/directory/handlers.h"
#include "storage/directory/kinds.h"

status_t directory_lease_quota(call_t *call) {
    const quota_request_t *request = call->request;
    TRY(call_require_version(call, DEPLOYMENT_V2));
    TRY(id_check("tenant_id", request->tenant_id, call->problem));
    TRY(directory_check_tenant(call, request->tenant_id));
    tenant_t tenant;
    quota_ledger_t ledger;
    TRY(DIRECTORY_LOAD(&call->view, ACCOUNT_TENANT, request->tenant_id, &tenant));
    TRY(allow_missing(
        DIRECTORY_LOAD(&call->view, DIRECTORY_QUOTA_LEDGER, request->tenant_id, &ledger)));
    slice_t before = ENCODE(call->arena, quota_ledger, &ledger);
    *(quota_reply_t *)call->reply =
        quota_ledger_serve(&ledger, call->arena, request, tenant.link_quota, call->now_ms);
    if (!slice_equal(before, ENCODE(call->arena, quota_ledger, &ledger)))
        DIRECTORY_PUT(&call->change, call->arena, DIRECTORY_QUOTA_LEDGER, &ledger);
    return ST_OK;
}
