/* Keeps a link's or a host's revocation in line with what all regions have decided about it. */
#include "actors/directory/handlers.h"
#include "proto/model/links/revocation_state.h"
#include "storage/directory/revocations.h"

static status_t load(call_t *call, slice_t key, revocation_state_t *revocation_state) {
    return allow_missing(
        VIEW_LOAD(&call->view, FAMILY_RECORDS, key, revocation_state, revocation_state));
}

status_t directory_update_revocation_state(call_t *call, const revocation_t *revocation) {
    slice_t key = revocations_state_key(call->arena, revocation);
    region_ownership_t region_ownership;
    revocation_state_t revocation_state;
    TRY(directory_region_ownership(call, &region_ownership));
    TRY(load(call, key, &revocation_state));
    revocation_state = revocation_state_record(call->arena, revocation_state,
                                               (unsigned)region_ownership.own, revocation);
    if (revocation_state.entries.count)
        CALL_PUT(call, key, revocation_state, &revocation_state);
    return ST_OK;
}

/* A link keeps the later of two revocations, so the one that should win is given the later time. */
static void date_after(revocation_t *self, const revocation_t *other) {
    if (self->change.at_us <= other->change.at_us)
        self->change.at_us = other->change.at_us + 1;
}

static void supersede(call_t *call, const revocation_t *before, revocation_t after) {
    date_after(&after, before);
    after.expires_from_set_at_ms = 0;
    revocations_store(&call->change, call->arena, before, &after);
}

/* Each letter case of a code has its own revocation state, but the link keeps only the latest
 * revocation of them all. Lifting one must not cancel another that it did not see, so a revocation
 * that is still in force is given a later time than any that was lifted. */
static status_t order_case_variants(call_t *call, revocation_t *outcome) {
    revocation_list_t others;
    TRY(directory_load_case_variants(call, outcome, &others));
    for (const revocation_t *other = others.items; other < others.items + others.count; other++) {
        if (other->is_lifted && !outcome->is_lifted)
            date_after(outcome, other);
        if (!other->is_lifted && outcome->is_lifted &&
            other->change.at_us <= outcome->change.at_us) {
            revocation_t renewed = *other;
            date_after(&renewed, outcome);
            supersede(call, other, renewed);
        }
    }
    return ST_OK;
}

static status_t read_offered(call_t *call, slice_t record, revocation_state_t *offered,
                             slice_t *key) {
    bool is_valid =
        DECODE(call->arena, revocation_state, record, offered) && offered->entries.count;
    for (size_t i = 0; is_valid && i < offered->entries.count; i++) {
        const revocation_state_entry_t *entry = &offered->entries.items[i];
        TRY(revocation_check(&entry->revocation, call->arena, call->problem));
        slice_t own_key = revocations_state_key(call->arena, &entry->revocation);
        is_valid = entry->region < REGION_COUNT && entry->revocation.id &&
                   (!i || slice_equal(own_key, *key));
        *key = own_key;
    }
    return is_valid ? ST_OK
                    : problem_set(call->problem, ST_BAD_MESSAGE, "a revocation state is malformed");
}

status_t directory_merge_revocation_state(call_t *call, slice_t record) {
    revocation_state_t offered, held;
    slice_t key = {0};
    TRY(read_offered(call, record, &offered, &key));
    TRY(load(call, key, &held));
    revocation_state_t merged = revocation_state_merge(call->arena, held, offered);
    slice_t encoded = ENCODE(call->arena, revocation_state, &merged);
    if (slice_equal(encoded, ENCODE(call->arena, revocation_state, &held)))
        return ST_OK;
    change_put(&call->change, call->arena, key, encoded);
    revocation_t before, outcome = revocation_state_outcome(merged);
    TRY(allow_missing(VIEW_LOAD(&call->view, FAMILY_RECORDS,
                                revocations_own_key(call->arena, &outcome), revocation, &before)));
    if (before.id == outcome.id && before.is_lifted == outcome.is_lifted)
        return ST_OK;
    date_after(&outcome, &before);
    TRY(order_case_variants(call, &outcome));
    supersede(call, &before, outcome);
    return ST_OK;
}

status_t directory_renew_unsettled(call_t *call, region_ownership_t before,
                                   region_ownership_t after) {
    enum { MAX_EDITS = 50000 };
    key_range_t range =
        key_range_of_prefix(call->arena, account_key(call->arena, ACCOUNT_UNSETTLED, SLICE("")));
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    for (slice_t key, value;
         call->change.edits.count < MAX_EDITS && cursor_next(cursor, &key, &value);) {
        revocation_t waiting;
        if (VIEW_LOAD(&call->view, FAMILY_RECORDS, key, revocation, &waiting) != ST_OK ||
            region_decides(before, waiting.name.code) || !region_decides(after, waiting.name.code))
            continue;
        revocation_t renewed = waiting;
        renewed.change.at_us = call->now_ms * 1000;
        supersede(call, &waiting, renewed);
    }
    return cursor_close(&cursor);
}
