#include "storage/directory/accounts.h"

#include "storage/audit/audit.h"
#include "storage/shard/stored_bytes.h"

slice_t accounts_audit_prefix(arena_t *arena, slice_t tenant_id) {
    key_builder_t key;
    key_start(&key, DIRECTORY_AUDIT);
    key_add_text(&key, tenant_id);
    return key_finish(&key, arena);
}

void accounts_audit(change_t *change, arena_t *arena, const audit_entry_t *entry) {
    key_builder_t key = {0};
    key_add_bytes(&key, accounts_audit_prefix(arena, entry->tenant_id));
    key_add_bytes(&key, audit_sort_key(arena, entry));
    change_put(change, arena, key_finish(&key, arena), ENCODE(arena, audit_entry, entry));
}

void accounts_store_tenant(change_t *change, arena_t *arena, const tenant_t *tenant) {
    DIRECTORY_PUT(change, arena, ACCOUNT_TENANT, tenant);
    /* A suspension is a record of its own, so that redirects look for one only while any exist. */
    if (tenant->is_suspended)
        DIRECTORY_PUT(change, arena, ACCOUNT_SUSPENDED, tenant);
    else
        change_delete(change, arena, record_key(arena, ACCOUNT_SUSPENDED, tenant));
}

void accounts_audit_tenant(change_t *change, arena_t *arena, author_t author,
                           const tenant_t *before, const tenant_t *after) {
    accounts_audit(
        change, arena,
        &(audit_entry_t){.tenant_id = after->tenant_id,
                         .action = slice_of(before->version ? "tenant.update" : "tenant.create"),
                         .author = author,
                         .subject = after->tenant_id,
                         .before = before->version ? ENCODE(arena, tenant, before) : SLICE(""),
                         .after = ENCODE(arena, tenant, after),
                         .version = after->version});
}

static slice_t without_secret(arena_t *arena, const api_key_t *key) {
    api_key_t shown = *key;
    shown.secret_hash = SLICE("");
    return ENCODE(arena, api_key, &shown);
}

void accounts_store_key(change_t *change, arena_t *arena, author_t author, const api_key_t *before,
                        const api_key_t *after) {
    DIRECTORY_PUT(change, arena, ACCOUNT_KEY, after);
    accounts_audit(change, arena,
                   &(audit_entry_t){.tenant_id = after->tenant_id,
                                    .action = slice_of(before ? "key.revoke" : "key.create"),
                                    .author = author,
                                    .subject = after->key_id,
                                    .before = before ? without_secret(arena, before) : SLICE(""),
                                    .after = without_secret(arena, after),
                                    .version = before ? 2 : 1});
}

void accounts_audit_domain(change_t *change, arena_t *arena, const char *action, author_t author,
                           const domain_t *before, const domain_t *after) {
    const domain_t *domain = after ? after : before;
    accounts_audit(change, arena,
                   &(audit_entry_t){.tenant_id = domain->tenant_id,
                                    .action = slice_of(action),
                                    .author = author,
                                    .name.domain = domain->domain,
                                    .before = before && before->version
                                                  ? ENCODE(arena, domain, before)
                                                  : SLICE(""),
                                    .after = after ? ENCODE(arena, domain, after) : SLICE(""),
                                    .version = after ? after->version : domain->version + 1});
}

status_t accounts_count(const view_t *view, change_t *change, char kind, slice_t tenant_id,
                        int64_t amount, int64_t *count) {
    key_builder_t draft;
    key_start(&draft, DIRECTORY_COUNT);
    key_add_number(&draft, (uint8_t)kind, 1);
    key_add_text(&draft, tenant_id);
    slice_t key = key_finish(&draft, view->arena);
    TRY(allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, key, i64, count)));
    *count += amount;
    change_put(change, view->arena, key, ENCODE(view->arena, i64, count));
    return ST_OK;
}

void accounts_count_bytes(journal_t *journal, slice_t key, slice_t value, bool is_present) {
    slice_t rest = slice_skip(key, 1);
    if (record_letter(key) == DIRECTORY_AUDIT)
        stored_bytes_add(journal, key_take_text(&rest), 0, key, value, is_present);
}

status_t accounts_derive(journal_t *journal, const view_t *view, const edit_t *edit) {
    if (record_letter(edit->key) != DIRECTORY_AUDIT)
        return ST_OK;
    slice_t old;
    status_t status = view_get(view, FAMILY_RECORDS, edit->key, &old);
    if (status == ST_OK)
        accounts_count_bytes(journal, edit->key, old, false);
    if (edit->kind == EDIT_PUT)
        accounts_count_bytes(journal, edit->key, edit->value, true);
    return allow_missing(status);
}

status_t accounts_start_counting_bytes(journal_t *journal, const view_t *view) {
    unsigned counted_slots;
    TRY(stored_bytes_counted_slots(view, &counted_slots));
    if (counted_slots)
        return ST_OK;
    key_range_t entries =
        key_range_of_prefix(view->arena, account_key(view->arena, DIRECTORY_AUDIT, SLICE("")));
    cursor_t *cursor = cursor_open(view, FAMILY_RECORDS, entries, SCAN_FORWARD);
    for (slice_t key, value; cursor_next(cursor, &key, &value);)
        accounts_count_bytes(journal, key, value, true);
    TRY(cursor_close(&cursor));
    stored_bytes_set_counted_slots(journal, SLOT_COUNT);
    return ST_OK;
}
