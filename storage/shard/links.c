#include "storage/shard/links.h"

#include "proto/model/audit.h"
#include "proto/model/code.h"
#include "storage/shard/keys.h"

static status_t load_link(const view_t *view, const link_name_t *name, link_t *link) {
    return VIEW_LOAD(view, FAMILY_RECORDS, shard_key(view->arena, RECORD_LINK, name), link, link);
}

static status_t find_reservation(const view_t *view, const link_name_t *name,
                                 reservation_t *found) {
    status_t status = VIEW_LOAD(
        view, FAMILY_RECORDS, shard_key(view->arena, RECORD_RESERVATION, name), reservation, found);
    if (status != ST_NOT_FOUND)
        return status;
    return VIEW_LOAD(view, FAMILY_RECORDS, shard_key(view->arena, RECORD_ALIAS, name), reservation,
                     found);
}

status_t links_find(const view_t *view, const link_name_t *name, link_t *link) {
    status_t status = load_link(view, name, link);
    if (status != ST_NOT_FOUND)
        return status;
    reservation_t reservation;
    TRY(find_reservation(view, name, &reservation));
    link_name_t stored = {name->domain, reservation.alias.len ? reservation.alias : name->code};
    /* Also for the same spelling: a reader may have looked just before the link was committed. */
    status = reservation.retired ? ST_NOT_FOUND : load_link(view, &stored, link);
    if (status == ST_NOT_FOUND)
        *link = (link_t){.name = stored,
                         .tenant_id = reservation.claimed_by,
                         .behaviour.state = LINK_DELETED,
                         .request_mark = reservation.request_mark,
                         .imported_clicks = reservation.imported_clicks};
    return allow_missing(status);
}

/* What an owner may see of a link for ever, and none of what the entry says already. */
static slice_t audited_form(arena_t *arena, const link_t *link) {
    if (!link)
        return (slice_t){0};
    link_t form = {.behaviour = link->behaviour,
                   .is_alias = link->is_alias,
                   .title = link->title,
                   .tags = link->tags};
    if (form.behaviour.password_hash.len)
        form.behaviour.password_hash = SLICE("*");
    return ENCODE(arena, link, &form);
}

static void put_entry(const view_t *view, change_t *change, const audit_entry_t *entry) {
    change_put(change, view->arena, shard_audit_key(view->arena, &entry->name, entry->version),
               ENCODE(view->arena, audit_entry, entry));
}

static void put_audit_entry(const view_t *view, change_t *change, const char *action,
                            author_t author, const link_t *before, const link_t *after) {
    const link_t *link = after ? after : before;
    audit_entry_t entry = {.tenant_id = link->tenant_id,
                           .action = slice_of(action),
                           .author = author,
                           .name = link->name,
                           .before = audited_form(view->arena, before),
                           .after = audited_form(view->arena, after),
                           .version = after ? link->version : link->version + 1};
    put_entry(view, change, &entry);
}

void links_put(const view_t *view, change_t *change, const link_t *link) {
    change->slot = code_slot(link->name.domain, link->name.code);
    change_put(change, view->arena, shard_key(view->arena, RECORD_LINK, &link->name),
               ENCODE(view->arena, link, link));
}

static void put_reservation(const view_t *view, change_t *change, const link_t *link,
                            const reservation_t *reservation) {
    change->slot = code_slot(link->name.domain, link->name.code);
    change_put(
        change, view->arena,
        shard_key(view->arena, link->is_alias ? RECORD_ALIAS : RECORD_RESERVATION, &link->name),
        ENCODE(view->arena, reservation, reservation));
}

status_t links_insert(const view_t *view, change_t *change, const link_t *link) {
    reservation_t reservation;
    status_t status = find_reservation(view, &link->name, &reservation);
    /* Whether a domain's earlier owner still has that link is not for the next one to learn. */
    bool is_inherited =
        link->name.domain.len && !slice_equal(reservation.claimed_by, link->tenant_id);
    if (status == ST_OK && (reservation.retired || is_inherited))
        return problem_set(view->problem, ST_ALIAS_RETIRED,
                           "\"%.*s\" belonged to a link that is gone, and a code is never reused; "
                           "choose another",
                           SLICE_ARG(link->name.code));
    if (status == ST_OK)
        return problem_set(
            view->problem, ST_ALIAS_TAKEN,
            "\"%.*s\" is already in use, perhaps in another letter case; choose another",
            SLICE_ARG(link->name.code));
    TRY(allow_missing(status));
    reservation =
        (reservation_t){.claimed_at_ms = link->created_at_us / 1000, .claimed_by = link->tenant_id};
    reservation.request_mark = link->request_mark;
    if (link->is_alias)
        reservation.alias = link->name.code;
    reservation.retired = link->behaviour.state == LINK_DELETED;
    reservation.imported_clicks = reservation.retired ? link->imported_clicks : 0;
    put_reservation(view, change, link, &reservation);
    /* An imported link was made long before it came here. */
    author_t author =
        link->last_edit.at_us ? link->last_edit : (author_t){link->created_by, link->created_at_us};
    if (reservation.retired) {
        put_entry(view, change,
                  &(audit_entry_t){link->tenant_id, SLICE("link.delete"), author, link->name,
                                   .version = link->version});
        return ST_OK;
    }
    links_put(view, change, link);
    put_audit_entry(view, change, "link.create", author, NULL, link);
    return ST_OK;
}

void links_update(const view_t *view, change_t *change, const link_t *before, const link_t *after) {
    links_put(view, change, after);
    put_audit_entry(view, change, "link.update", after->last_edit, before, after);
}

void links_annotate(const view_t *view, change_t *change, link_t link, const char *action,
                    author_t author, slice_t before, slice_t after) {
    link.version++;
    link.last_edit = author;
    links_put(view, change, &link);
    put_entry(view, change,
              &(audit_entry_t){link.tenant_id, slice_of(action), author, link.name,
                               .before = before, .after = after, .version = link.version});
}

status_t links_retire(const view_t *view, change_t *change, const link_t *link, const char *action,
                      author_t author) {
    reservation_t reservation;
    status_t status = find_reservation(view, &link->name, &reservation);
    if (status == ST_NOT_FOUND)
        return problem_set(view->problem, ST_CORRUPT, "the link \"%.*s\" has lost its reservation",
                           SLICE_ARG(link->name.code));
    TRY(status);
    reservation.retired = true;
    reservation.imported_clicks = link->imported_clicks;
    put_reservation(view, change, link, &reservation);
    change_delete(change, view->arena, shard_key(view->arena, RECORD_LINK, &link->name));
    put_audit_entry(view, change, action, author, link, NULL);
    return ST_OK;
}

/* ST_NOT_FOUND for a record that is neither a link nor what is left of one. */
static status_t read_walked(const view_t *view, slice_t key, slice_t value, bool with_deleted,
                            link_t *link) {
    char kind = shard_key_kind(key);
    if (kind == RECORD_LINK)
        return view_decode(view, &link_type, arena_copy(view->arena, value), link);
    if (!with_deleted || (kind != RECORD_RESERVATION && kind != RECORD_ALIAS))
        return ST_NOT_FOUND;
    reservation_t reservation;
    TRY(view_decode(view, &reservation_type, arena_copy(view->arena, value), &reservation));
    *link = (link_t){.name = shard_key_name(arena_copy(view->arena, key)),
                     .tenant_id = reservation.claimed_by,
                     .behaviour.state = LINK_DELETED,
                     .is_alias = kind == RECORD_ALIAS,
                     .created_at_us = reservation.claimed_at_ms * 1000,
                     .imported_clicks = reservation.imported_clicks};
    if (link->is_alias)
        link->name.code = reservation.alias;
    return reservation.retired ? ST_OK : ST_NOT_FOUND;
}

status_t links_walk(const view_t *view, const slot_walk_t *walk, slot_links_t *found) {
    enum { MAX_PASSED = 4000, MAX_BYTES = 1024 * 1024 };
    key_draft_t first = {0};
    key_add_bytes(&first, shard_slot_start(view->arena, (unsigned)walk->slot));
    key_add_bytes(&first, walk->from);
    key_range_t range = {slice_at(first.bytes, first.len),
                         shard_slot_start(view->arena, (unsigned)walk->slot + 1)};
    cursor_t *cursor = cursor_open(view, FAMILY_RECORDS, range, SCAN_FORWARD);
    status_t status = ST_OK;
    size_t passed = 0, bytes = 0;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        if (passed++ == MAX_PASSED || bytes >= MAX_BYTES) {
            found->next = arena_copy(view->arena, slice_skip(key, 2));
            break;
        }
        link_t link = {0};
        status = read_walked(view, key, value, walk->with_deleted, &link);
        bytes += value.len;
        if (status == ST_OK &&
            (!walk->tenant_id.len || slice_equal(walk->tenant_id, link.tenant_id)))
            LIST_ADD(view->arena, found->links) = link;
        status = allow_missing(status);
    }
    TRY(cursor_close(&cursor));
    return status;
}
