/* Leases shares of link quotas to this region's gateways, and counts a tenant's bytes here. */
#include "actors/directory/handlers.h"
#include "storage/directory/kinds.h"
#include "storage/shard/stored_bytes.h"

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

status_t directory_count_bytes(call_t *call) {
    slice_t tenant_id = ((const count_request_t *)call->request)->tenant_id;
    link_count_t *count = call->reply;
    slot_set_t only = {0};
    slot_set_add(&only, 0);
    TRY(id_check("tenant_id", tenant_id, call->problem));
    return stored_bytes_sum(&call->view, tenant_id, &only, &count->bytes, &count->knows_bytes);
}
