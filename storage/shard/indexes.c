#include "storage/shard/indexes.h"

#include "storage/shard/keys.h"

enum { INDEX_EXPIRY = 'e', INDEX_COUNT = 'n' };

static slice_t expiry_key(arena_t *arena, int64_t expires_at_ms, const link_name_t *name) {
    key_draft_t key;
    key_start(&key, INDEX_EXPIRY);
    key_add_number(&key, (uint64_t)expires_at_ms, 8);
    key_add_text(&key, name->domain);
    key_add_text(&key, name->code);
    return key_finish(&key, arena);
}

static slice_t count_key(arena_t *arena, slice_t tenant_id) {
    key_draft_t key;
    key_start(&key, INDEX_COUNT);
    key_add_text(&key, tenant_id);
    return key_finish(&key, arena);
}

status_t indexes_link_count(const view_t *view, slice_t tenant_id, int64_t *count) {
    return allow_missing(
        VIEW_LOAD(view, FAMILY_DERIVED, count_key(view->arena, tenant_id), i64, count));
}

static status_t add_to_count(journal_t *journal, const view_t *view, slice_t tenant_id,
                             int64_t amount) {
    int64_t count;
    TRY(indexes_link_count(view, tenant_id, &count));
    count += amount;
    journal_put_derived(journal, count_key(view->arena, tenant_id),
                        ENCODE(view->arena, i64, &count));
    return ST_OK;
}

static void set_row(journal_t *journal, slice_t key, slice_t value, bool is_present) {
    if (is_present)
        journal_put_derived(journal, key, value);
    else
        journal_delete_derived(journal, key);
}

/* Adds or removes everything that follows from one link. */
static status_t index_link(journal_t *journal, const view_t *view, const link_t *link,
                           bool is_present) {
    if (link->behaviour.expires_at_ms)
        set_row(journal, expiry_key(view->arena, link->behaviour.expires_at_ms, &link->name),
                SLICE(""), is_present);
    TRY(add_to_count(journal, view, SLICE(""), is_present ? 1 : -1));
    return add_to_count(journal, view, link->tenant_id, is_present ? 1 : -1);
}

status_t indexes_derive(journal_t *journal, const view_t *view, const edit_t *edit) {
    if (shard_key_kind(edit->key) != RECORD_LINK)
        return ST_OK;
    link_t link;
    status_t status = VIEW_LOAD(view, FAMILY_RECORDS, edit->key, link, &link);
    TRY(status == ST_OK ? index_link(journal, view, &link, false) : allow_missing(status));
    if (edit->kind != EDIT_PUT)
        return ST_OK;
    TRY(view_decode(view, &link_type, edit->value, &link));
    return index_link(journal, view, &link, true);
}

status_t indexes_expired(const view_t *view, int64_t before_ms, size_t limit,
                         link_name_list_t *names) {
    const link_name_t none = {0};
    key_range_t range = {expiry_key(view->arena, 0, &none),
                         expiry_key(view->arena, before_ms > 0 ? before_ms : 0, &none)};
    cursor_t *cursor = cursor_open(view, FAMILY_DERIVED, range, SCAN_FORWARD);
    *names = (link_name_list_t){0};
    slice_t key, value;
    while (names->count < limit && cursor_next(cursor, &key, &value)) {
        slice_t rest = arena_copy(view->arena, slice_skip(key, 1 + 8));
        slice_t domain = key_take_text(&rest);
        LIST_ADD(view->arena, *names) = (link_name_t){domain, key_take_text(&rest)};
    }
    return cursor_close(&cursor);
}
