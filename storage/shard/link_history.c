#include "storage/shard/link_history.h"

#include "storage/shard/keys.h"

audit_entry_t history_creation(const link_t *link) {
    /* For an imported link, `last_edit` has the time of the import, which is later than its
     * creation. */
    author_t author =
        link->last_edit.at_us ? link->last_edit : (author_t){link->created_by, link->created_at_us};
    return (audit_entry_t){link->tenant_id, SLICE("link.create"), author, link->name,
                           .version = link->version};
}

slice_t history_encode_link(arena_t *arena, const link_t *link) {
    link_t form = {.is_alias = link->is_alias};
    link_copy_content(&form, link);
    if (form.behaviour.password_hash.len)
        form.behaviour.password_hash = SLICE("*");
    return ENCODE(arena, link, &form);
}

static slice_t encode_creation(arena_t *arena, const link_t *link) {
    audit_entry_t entry = history_creation(link);
    entry.after = history_encode_link(arena, link);
    return ENCODE(arena, audit_entry, &entry);
}

void history_add(arena_t *arena, change_t *change, const link_t *before,
                 const audit_entry_t *entry) {
    if (history_is_implied(before))
        change_put(change, arena, shard_audit_key(arena, &before->name, FIRST_VERSION),
                   encode_creation(arena, before));
    change_put(change, arena, shard_audit_key(arena, &entry->name, entry->version),
               ENCODE(arena, audit_entry, entry));
}

status_t history_get(const view_t *view, const link_name_t *name, uint64_t version,
                     slice_t *entry) {
    arena_t *arena = view->arena;
    link_t link = {0};
    /* Read the link first. In the other order, an edit between the two reads would hide the
     * entry. */
    if (version == FIRST_VERSION)
        TRY(allow_missing(
            VIEW_LOAD(view, FAMILY_RECORDS, shard_key(arena, RECORD_LINK, name), link, &link)));
    if (!history_is_implied(&link))
        return view_get(view, FAMILY_RECORDS, shard_audit_key(arena, name, version), entry);
    *entry = encode_creation(arena, &link);
    return ST_OK;
}
