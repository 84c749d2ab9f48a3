/* The rows that the directory keeps for tenants, keys and domains, and its audit entries. Each
 * function adds to `change`. */
#ifndef STORAGE_DIRECTORY_ACCOUNTS_H
#define STORAGE_DIRECTORY_ACCOUNTS_H

#include "storage/core/journal.h"
#include "storage/directory/kinds.h"

/* What the keys of a tenant's audit entries start with. */
slice_t accounts_audit_prefix(arena_t *arena, slice_t tenant_id);
void accounts_audit(change_t *change, arena_t *arena, const audit_entry_t *entry);

void accounts_store_tenant(change_t *change, arena_t *arena, const tenant_t *tenant);
/* `before` is zeroed for a new tenant. */
void accounts_audit_tenant(change_t *change, arena_t *arena, author_t author,
                           const tenant_t *before, const tenant_t *after);
/* Stores the key and its audit entry: a creation if `before` is NULL, and otherwise a
 * revocation. */
void accounts_store_key(change_t *change, arena_t *arena, author_t author, const api_key_t *before,
                        const api_key_t *after);
/* Either `before` or `after` may be NULL. */
void accounts_audit_domain(change_t *change, arena_t *arena, const char *action, author_t author,
                           const domain_t *before, const domain_t *after);

/* Changes how many records of a kind the tenant has, and gives the new number. */
status_t accounts_count(const view_t *view, change_t *change, char kind, slice_t tenant_id,
                        int64_t amount, int64_t *count);

/* The directory's only derived rows count the bytes of each tenant's audit entries, as in
 * storage/shard/stored_bytes.h. Its other records are bounded in number. */
derive_fn accounts_derive;
void accounts_count_bytes(journal_t *journal, slice_t key, slice_t value, bool is_present);
/* Counts those that are there already, unless that is done. It must come first in its group. */
status_t accounts_start_counting_bytes(journal_t *journal, const view_t *view);

#endif
