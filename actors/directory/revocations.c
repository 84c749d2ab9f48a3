/* Revocations, and the set of recent ones that gateways copy. */
#include "storage/directory/revocations.h"
#include "actors/directory/handlers.h"
#include "proto/base/clock.h"
#include "storage/core/paging.h"
#include "storage/directory/accounts.h"
#include "storage/directory/kinds.h"

/* This is longer than a gateway may serve a cached link without hearing from its shard. */
#define STAYS_IN_SET_MS (DAY_MS + HOUR_MS)

static status_t load(call_t *call, const revocation_t *like, revocation_t *found) {
    return allow_missing(VIEW_LOAD(&call->view, FAMILY_RECORDS,
                                   revocations_own_key(call->arena, like), revocation, found));
}

status_t directory_load_case_variants(call_t *call, const revocation_t *like,
                                      revocation_list_t *found) {
    enum { MAX_VARIANTS = 256 };
    *found = (revocation_list_t){0};
    if (like->host.len)
        return ST_OK;
    slice_t prefix = revocation_key_prefix(call->arena, DIRECTORY_LINK_REVOCATION, &like->name);
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS,
                                   key_range_of_prefix(call->arena, prefix), SCAN_FORWARD);
    for (slice_t key, value; found->count < MAX_VARIANTS && cursor_next(cursor, &key, &value);) {
        revocation_t other;
        if (VIEW_LOAD(&call->view, FAMILY_RECORDS, key, revocation, &other) == ST_OK &&
            !slice_equal(other.name.code, like->name.code))
            LIST_ADD(call->arena, *found) = other;
    }
    return cursor_close(&cursor);
}

/* Loads the revocations of the link `stored_code` that were requested in another letter case than
 * `like`. */
static status_t load_variants_of_link(call_t *call, const revocation_t *like, slice_t stored_code,
                                      revocation_list_t *found) {
    revocation_list_t all = {0};
    *found = (revocation_list_t){0};
    if (stored_code.len)
        TRY(directory_load_case_variants(call, like, &all));
    for (size_t i = 0; i < all.count; i++)
        if (slice_equal(all.items[i].stored_code, stored_code))
            LIST_ADD(call->arena, *found) = all.items[i];
    return ST_OK;
}

static status_t replace(call_t *call, const revocation_t *before, revocation_t *after,
                        slice_t actor) {
    int64_t now_us = call->now_ms * 1000;
    after->change = call_author(
        call, (author_t){actor, now_us > before->change.at_us ? now_us : before->change.at_us + 1});
    after->expires_from_set_at_ms = 0;
    if (!after->effective_at_ms)
        after->effective_at_ms = call->now_ms;
    revocations_store(&call->change, call->arena, before, after);
    revocations_audit(&call->change, call->arena, before, after);
    metric_add(call->metrics,
               after->is_lifted ? METRIC_REVOCATIONS_LIFTED : METRIC_REVOCATIONS_MADE, 1);
    return directory_update_revocation_state(call, after);
}

static status_t lift(call_t *call, const revocation_t *wanted, revocation_list_t known) {
    revocation_t *after = call->reply;
    for (size_t i = 0; i < known.count; i++) {
        if (known.items[i].is_lifted)
            continue;
        *after = known.items[i];
        after->is_lifted = true;
        TRY(replace(call, &known.items[i], after, wanted->change.actor));
    }
    if (after->id)
        return ST_OK;
    return problem_set(call->problem, ST_NOT_FOUND, "there is no such revocation%s",
                       wanted->host.len || wanted->stored_code.len
                           ? ""
                           : ". While the link's shard is down, the code's letter case matters");
}

static status_t put_revocation(call_t *call) {
    const revocation_write_t *write = call->request;
    const revocation_t *wanted = &write->revocation;
    revocation_t before, *after = call->reply;
    revocation_list_t known;
    TRY(revocation_check(wanted, call->arena, call->problem));
    TRY(load(call, wanted, &before));
    TRY(load_variants_of_link(call, wanted, wanted->name.code, &known));
    if (before.id)
        LIST_ADD(call->arena, known) = before;
    if (wanted->is_lifted)
        return lift(call, wanted, known);
    if (!wanted->id)
        return field_refuse(call->problem, "id", "must not be 0");
    for (size_t i = 0; write->found_at_us && i < known.count; i++) {
        *after = known.items[i];
        if (revocation_is_in_force(after, call->now_ms) || after->change.at_us > write->found_at_us)
            return ST_OK;
    }
    *after = *wanted;
    return replace(call, &before, after, wanted->change.actor);
}

static status_t show_revocation_again(call_t *call) {
    revocation_t *revocation = call->reply, first = *revocation;
    TRY(load(call, &first, revocation));
    return revocation->id == first.id && !revocation->is_lifted
               ? ST_OK
               : directory_refuse_repeat(call, "its revocation has since been lifted or replaced");
}

status_t directory_put_revocation(call_t *call) {
    return directory_make_once(call, ((const revocation_write_t *)call->request)->digest,
                               &revocation_type, put_revocation, show_revocation_again);
}

/* Each region settles a revocation for itself. Only the region that decides the link's code may
 * lift it for all regions. */
static status_t store_settled(call_t *call, const revocation_t *before, const revocation_t *after) {
    region_ownership_t region_ownership;
    revocations_store(&call->change, call->arena, before, after);
    if (before->is_lifted == after->is_lifted)
        return ST_OK;
    TRY(directory_region_ownership(call, &region_ownership));
    return region_decides(region_ownership, after->name.code)
               ? directory_update_revocation_state(call, after)
               : ST_OK;
}

/* Only a link's latest revocation counts, so earlier ones in another letter case are marked as
 * lifted. */
static status_t lift_superseded(call_t *call, revocation_t *settled) {
    revocation_list_t others;
    TRY(load_variants_of_link(call, settled, settled->stored_code, &others));
    for (size_t i = 0; i < others.count; i++) {
        revocation_t other = others.items[i];
        settled->is_lifted |= other.change.at_us > settled->change.at_us;
        if (other.change.at_us < settled->change.at_us && !other.is_lifted) {
            other.is_lifted = true;
            TRY(store_settled(call, &others.items[i], &other));
        }
    }
    return ST_OK;
}

/* Records that the revocation has been written to its link. An empty stored code means that there
 * was no such link. */
status_t directory_settle_revocation(call_t *call) {
    const revocation_t *applied = call->request;
    revocation_t before;
    TRY(revocation_check(applied, call->arena, call->problem));
    TRY(load(call, applied, &before));
    if (!before.id || before.change.at_us != applied->change.at_us || before.expires_from_set_at_ms)
        return ST_OK;
    revocation_t after = before;
    after.stored_code = applied->stored_code;
    after.tenant_id = applied->tenant_id;
    after.is_lifted |= !applied->stored_code.len;
    after.expires_from_set_at_ms = call->now_ms + STAYS_IN_SET_MS;
    TRY(lift_superseded(call, &after));
    TRY(store_settled(call, &before, &after));
    if (!applied->stored_code.len && !before.is_lifted) {
        after.change = call_author(call, (author_t){SLICE(ACTOR_SYSTEM), 0});
        revocations_audit(&call->change, call->arena, &before, &after);
    }
    return ST_OK;
}

status_t directory_shrink_revocation_set(call_t *call) {
    enum { MAX_EDITS = 2000 };
    key_range_t due = {revocations_leaving_key(call->arena, &(revocation_t){0}),
                       revocations_leaving_key(
                           call->arena, &(revocation_t){.expires_from_set_at_ms = call->now_ms})};
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, due, SCAN_FORWARD);
    for (slice_t key, value; !call->wait && cursor_next(cursor, &key, &value);) {
        revocation_t leaving;
        if (DECODE(call->arena, revocation, value, &leaving))
            change_delete(&call->change, call->arena,
                          revocation_key(call->arena, ACCOUNT_REVOKED, &leaving));
        change_delete(&call->change, call->arena, arena_copy(call->arena, key));
        call->wait = call->change.edits.count >= MAX_EDITS;
    }
    return cursor_close(&cursor);
}

static status_t choose_all(const void *context, candidate_t *candidate) {
    (void)context;
    candidate->record = candidate->value;
    return ST_OK;
}

status_t directory_list_revocations(call_t *call) {
    return paging_scan(&call->view, FAMILY_RECORDS,
                       arena_printf(call->arena, "%c", DIRECTORY_LISTED), call->request, choose_all,
                       NULL, call->reply);
}

status_t directory_audit_blocks(call_t *call) {
    const blocks_t *blocks = call->request;
    for (size_t i = 0; i < blocks->findings.count && i < BLOCKS_MAX; i++) {
        decision_t finding = blocks->findings.items[i];
        TRY(id_check("tenant_id", finding.tenant_id, call->problem));
        TRY(destination_check("url", finding.url, call->problem));
        TRY(label_check("feed", finding.feed, FEED_MAX_BYTES, call->problem));
        if (finding.name.code.len || finding.name.domain.len > DOMAIN_MAX_BYTES)
            TRY(link_name_check(&finding.name, call->problem));
        decision_t form = {.feed = finding.feed,
                           .url = finding.url,
                           .score = finding.score,
                           .verdict = VERDICT_BLOCKED};
        audit_entry_t entry = {.tenant_id = finding.tenant_id,
                               .action = SLICE("abuse.block"),
                               .author = call_author(call, blocks->author),
                               .name = finding.name,
                               .after = ENCODE(call->arena, decision, &form),
                               .version = i};
        accounts_audit(&call->change, call->arena, &entry);
    }
    return ST_OK;
}
