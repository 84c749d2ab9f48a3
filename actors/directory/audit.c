/* The audit log of everything that the directory keeps for a tenant. */
#include "storage/audit/audit.h"
#include "actors/directory/handlers.h"
#include "storage/core/paging.h"
#include "storage/directory/accounts.h"

static status_t choose_entry(const void *context, candidate_t *candidate) {
    const call_t *call = context;
    audit_entry_t entry;
    TRY(view_decode(candidate->view, &audit_entry_type, candidate->value, &entry));
    if (audit_matches(call->request, &entry) && audit_is_kept(&entry, audit_kept_since_us(call)))
        candidate->record = candidate->value;
    return ST_OK;
}

status_t directory_list_audit(call_t *call) {
    const audit_query_t *query = call->request;
    TRY(id_check("tenant_id", query->tenant_id, call->problem));
    return paging_scan(&call->view, FAMILY_RECORDS,
                       accounts_audit_prefix(call->arena, query->tenant_id), &query->page,
                       choose_entry, call, call->reply);
}

static bool is_entry(const call_t *call, slice_t key) {
    (void)call;
    return record_letter(key) == DIRECTORY_AUDIT;
}

static status_t remove_entry(call_t *call, slice_t key, const audit_entry_t *entry) {
    (void)entry;
    change_delete(&call->change, call->arena, arena_copy(call->arena, key));
    return ST_OK;
}

status_t directory_prune_audit(call_t *call) {
    key_range_t entries =
        key_range_of_prefix(call->arena, account_key(call->arena, DIRECTORY_AUDIT, SLICE("")));
    return audit_prune_some(call, &((directory_state_t *)call->state)->pruning,
                            &(audit_records_t){entries, is_entry, remove_entry});
}
