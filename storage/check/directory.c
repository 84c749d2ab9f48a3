/* The directory's cluster record, tenants, keys and domains. */
#include "proto/model/accounts/accounts.h"
#include "proto/model/accounts/session.h"
#include "proto/model/links/audit.h"
#include "proto/model/links/revocation_state.h"
#include "proto/wire/region_messages.h"
#include "storage/check/verifier.h"
#include "storage/directory/keys.h"

static void check_cluster(verifier_t *self, const cluster_t *cluster) {
    if (cluster->deployment != self->identity->deployment ||
        !cluster_member(cluster, self->identity->member))
        verifier_fault(self, "the cluster record is missing, or is another directory's");
    unsigned orphans = 0;
    for (unsigned slot = 0; cluster->map_epoch && slot < SLOT_COUNT; slot++)
        orphans += !cluster_slot_owner(cluster, slot);
    if (orphans)
        verifier_fault(self, "the slot map gives %u slots to no shard", orphans);
}

static status_t check_owned(verifier_t *self, slice_t key, slice_t proper_key, slice_t tenant_id) {
    if (!verifier_expect_key(self, key, proper_key) || !tenant_id.len)
        return ST_OK;
    bool is_there;
    TRY(verifier_find(self, account_key(self->view.arena, ACCOUNT_TENANT, tenant_id), &tenant_type,
                      &(tenant_t){0}, &is_there));
    if (!is_there)
        verifier_fault(self, "the record at %s belongs to the tenant %.*s, which is missing",
                       verifier_show(self, key), SLICE_ARG(tenant_id));
    return ST_OK;
}

static status_t check_record(verifier_t *self, slice_t key, slice_t value, void *context) {
    (void)context;
    arena_t *arena = self->view.arena;
    tenant_t tenant;
    api_key_t api_key;
    domain_t domain;
    switch (big_endian_read(slice_head(key, 1))) {
    case ACCOUNT_TENANT:
        if (verifier_decode(self, key, value, &tenant_type, &tenant))
            verifier_expect_key(self, key, account_key(arena, ACCOUNT_TENANT, tenant.tenant_id));
        return ST_OK;
    case ACCOUNT_KEY:
        if (!verifier_decode(self, key, value, &api_key_type, &api_key))
            return ST_OK;
        return check_owned(self, key, account_key(arena, ACCOUNT_KEY, api_key.key_id),
                           api_key.tenant_id);
    case ACCOUNT_HOST:
    case ACCOUNT_CLAIM:
        if (!verifier_decode(self, key, value, &domain_type, &domain))
            return ST_OK;
        return check_owned(self, key,
                           key.ptr[0] == ACCOUNT_HOST
                               ? account_key(arena, ACCOUNT_HOST, domain.domain)
                               : account_claim_key(arena, domain.tenant_id, domain.domain),
                           domain.tenant_id);
    case ACCOUNT_SUSPENDED:
        verifier_decode(self, key, value, &tenant_type, &tenant);
        return ST_OK;
    case ACCOUNT_REVOKED:
    case ACCOUNT_UNSETTLED:
    case ACCOUNT_REVOKED_HOST:
    case DIRECTORY_LISTED:
    case DIRECTORY_LINK_REVOCATION:
    case DIRECTORY_HOST_REVOCATION:
    case DIRECTORY_LEAVING:
        verifier_decode(self, key, value, &revocation_type, &(revocation_t){0});
        return ST_OK;
    case ACCOUNT_SESSIONS:
        verifier_decode(self, key, value, &session_list_type, &(session_list_t){0});
        return ST_OK;
    case DIRECTORY_BOOKMARK:
        verifier_decode(self, key, value, &bookmark_type, &(bookmark_t){0});
        return ST_OK;
    case DIRECTORY_REVOCATION_STATE:
        verifier_decode(self, key, value, &revocation_state_type, &(revocation_state_t){0});
        return ST_OK;
    case DIRECTORY_AUDIT:
        verifier_decode(self, key, value, &audit_entry_type, &(audit_entry_t){0});
        return ST_OK;
    case DIRECTORY_COUNT:
        verifier_decode(self, key, value, &i64_type, &(int64_t){0});
        return ST_OK;
    default:
        self->findings->unknown_records += !slice_equal(key, CLUSTER_KEY);
        return ST_OK;
    }
}

status_t check_directory(verifier_t *self) {
    view_t lasting = self->view;
    lasting.arena = self->arena;
    cluster_t *cluster = &self->findings->cluster;
    TRY(allow_missing(VIEW_LOAD(&lasting, FAMILY_RECORDS, CLUSTER_KEY, cluster, cluster)));
    check_cluster(self, cluster);
    return verifier_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record, NULL);
}
