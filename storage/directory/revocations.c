#include "storage/directory/revocations.h"

#include "proto/model/values/page.h"
#include "storage/directory/accounts.h"

slice_t revocations_own_key(arena_t *arena, const revocation_t *self) {
    return revocation_key(
        arena, self->host.len ? DIRECTORY_HOST_REVOCATION : DIRECTORY_LINK_REVOCATION, self);
}

slice_t revocations_state_key(arena_t *arena, const revocation_t *self) {
    key_builder_t key;
    key_start(&key, DIRECTORY_REVOCATION_STATE);
    key_add_bytes(&key, revocations_own_key(arena, self));
    return key_finish(&key, arena);
}

static slice_t listed_key(arena_t *arena, const revocation_t *self) {
    key_builder_t key;
    key_start(&key, DIRECTORY_LISTED);
    key_add_bytes(&key, page_sort_key(arena, self->change.at_us, SLICE("")));
    key_add_number(&key, self->id, 8);
    return key_finish(&key, arena);
}

slice_t revocations_leaving_key(arena_t *arena, const revocation_t *self) {
    key_builder_t key;
    key_start(&key, DIRECTORY_LEAVING);
    key_add_number(&key, (uint64_t)self->expires_from_set_at_ms, 8);
    key_add_number(&key, self->id, 8);
    return key_finish(&key, arena);
}

static void set_row(change_t *change, arena_t *arena, slice_t key, bool is_wanted,
                    const revocation_t *value) {
    if (is_wanted)
        change_put(change, arena, key, ENCODE(arena, revocation, value));
    else
        change_delete(change, arena, key);
}

void revocations_store(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after) {
    if (before->id) {
        set_row(change, arena, listed_key(arena, before), false, NULL);
        set_row(change, arena, revocations_leaving_key(arena, before), false, NULL);
    }
    set_row(change, arena, revocations_own_key(arena, after), true, after);
    set_row(change, arena, listed_key(arena, after), !after->is_lifted, after);
    if (after->host.len) {
        set_row(change, arena, revocation_key(arena, ACCOUNT_REVOKED_HOST, after),
                !after->is_lifted, after);
        return;
    }
    bool is_settled = after->expires_from_set_at_ms != 0;
    set_row(change, arena, revocation_key(arena, ACCOUNT_REVOKED, after), true, after);
    set_row(change, arena, revocation_key(arena, ACCOUNT_UNSETTLED, after), !is_settled, after);
    set_row(change, arena, revocations_leaving_key(arena, after), is_settled, after);
}

void revocations_audit(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after) {
    accounts_audit(
        change, arena,
        &(audit_entry_t){
            .tenant_id = after->tenant_id.len ? after->tenant_id : SLICE(TENANT_DEFAULT),
            .action = slice_of(after->is_lifted ? "revocation.lift" : "revocation.create"),
            .author = after->change,
            .name = after->name,
            .subject = after->host,
            .before = before->id ? ENCODE(arena, revocation, before) : SLICE(""),
            .after = ENCODE(arena, revocation, after)});
}
