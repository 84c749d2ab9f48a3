/* A shard's part in a move: as its source, as its target, and cleaning up afterwards. The
 * rebalancer carries the batches between the two. */
#include "actors/runtime/log_serving.h"
#include "actors/shard/handlers.h"
#include "proto/base/clock.h"
#include "storage/shard/indexes.h"
#include "storage/shard/keys.h"
#include "storage/shard/links.h"
#include "storage/shard/slot_counters.h"

enum {
    /* Each batch passes between threads a dozen times, and may wait for a busy core each time. */
    SLOT_BATCH_BYTES = 128 * 1024,
    /* This takes under a millisecond, because redirects may be waiting for the same core. */
    CLEAN_RECORDS = 32,
};

static status_t load_move(call_t *call, uint64_t move_id, bool as_source, ownership_t *ownership) {
    TRY(ownership_load(&call->view, ownership));
    slot_set_t foreign = slot_set_without(ownership->moving, &ownership->owned);
    if (move_id && ownership->move_id == move_id &&
        slot_set_count(&foreign) == (as_source ? 0 : slot_set_count(&ownership->moving)))
        return ST_OK;
    return problem_set(call->problem, ST_CHANGED, "this shard is not the %s of that move",
                       as_source ? "source" : "target");
}

/* The keys from `from` to the end of the first of the slots that has any left; false for none. */
static bool next_range(arena_t *arena, const slot_set_t *slots, slice_t from, unsigned *slot,
                       key_range_t *range) {
    *slot = (unsigned)big_endian_read(slice_head(from, 2));
    while (*slot < SLOT_COUNT && !slot_set_has(slots, *slot))
        ++*slot;
    *range = (key_range_t){shard_slot_start(arena, *slot), shard_slot_start(arena, *slot + 1)};
    if (slice_compare(from, range->first) > 0)
        range->first = from;
    return *slot < SLOT_COUNT;
}

static status_t read_records(call_t *call, const slot_set_t *slots, slice_t from,
                             change_list_t *changes) {
    log_page_t *page = call->reply;
    int64_t bytes_left = SLOT_BATCH_BYTES;
    unsigned slot;
    for (key_range_t range; !page->more && next_range(call->arena, slots, from, &slot, &range);
         from = range.limit) {
        change_t change = {.slot = slot};
        size_t at = page->records.count;
        TRY(call_copy_range(call, range, NULL, &bytes_left));
        for (; at < page->records.count; at++)
            change_put(&change, call->arena, page->records.items[at].key,
                       page->records.items[at].value);
        if (change.edits.count)
            LIST_ADD(call->arena, *changes) = change;
    }
    return ST_OK;
}

static status_t read_changes(call_t *call, const slot_set_t *slots, change_list_t *changes) {
    change_list_t all;
    TRY(call_follow_log(call, &all));
    if (((log_page_t *)call->reply)->missed)
        return problem_set(
            call->problem, ST_CHANGED,
            "the source's log has moved on; if this persists, raise its --change-log-mb");
    /* The shard's own record is in no slot. */
    for (size_t i = 0; i < all.count; i++) {
        const change_t *change = &all.items[i];
        if (change->edits.count && shard_key_kind(change->edits.items[0].key) &&
            slot_set_has(slots, change->slot % SLOT_COUNT))
            LIST_ADD(call->arena, *changes) = *change;
    }
    return ST_OK;
}

status_t shard_read_slot_batch(call_t *call) {
    const log_query_t *query = call->request;
    log_page_t *page = call->reply;
    ownership_t ownership;
    TRY(load_move(call, query->move_id, true, &ownership));
    change_list_t changes = {0};
    if (query->kind == SLOT_BATCH_CHANGES) {
        TRY(read_changes(call, &ownership.moving, &changes));
    } else if (query->kind == SLOT_BATCH_RECORDS) {
        TRY(read_records(call, &ownership.moving, query->from_key, &changes));
    } else {
        TRY(journal_read_receipts(&call->view, &ownership.moving, query->from_key, &changes,
                                  &page->next_key));
        page->more = page->next_key.len > 0;
    }
    if (changes.count)
        page->changes = ENCODE(call->arena, change_list, &changes);
    return ST_OK;
}

status_t shard_fence(call_t *call) {
    ownership_t ownership;
    TRY(load_move(call, ((const move_name_t *)call->request)->move_id, true, &ownership));
    ownership.is_fenced = true;
    shard_save_ownership(call, &ownership);
    return ST_OK;
}

status_t shard_confirm_move_pending(call_t *call) {
    ownership_t ownership;
    return load_move(call, ((const move_name_t *)call->request)->move_id, false, &ownership);
}

static status_t check_fenced(call_t *call, const fenced_link_t *request) {
    ownership_t ownership;
    TRY(load_move(call, request->move_id, true, &ownership));
    if (ownership.is_fenced &&
        slot_set_has(&ownership.moving, code_slot(request->name.domain, request->name.code)))
        return ST_OK;
    return problem_set(call->problem, ST_CHANGED, "that link's slot is not fenced here");
}

/* The fence is checked again afterwards, since cleaning up begins as soon as the move is over. */
status_t shard_resolve_fenced_link(call_t *call) {
    const fenced_link_t *request = call->request;
    link_t link = {0};
    TRY(link_name_check(&request->name, call->problem));
    TRY(check_fenced(call, request));
    status_t status = links_find(&call->view, &request->name, &link);
    TRY(check_fenced(call, request));
    if (status == ST_NOT_FOUND)
        TRY(shard_check_decider(call, request->name.code));
    TRY(status);
    *(target_t *)call->reply = link_target(&link);
    return ST_OK;
}

static bool stays_in_slot(const change_t *change) {
    for (size_t i = 0; i < change->edits.count; i++) {
        const edit_t *edit = &change->edits.items[i];
        if (edit->kind > EDIT_DELETE || !shard_key_kind(edit->key) ||
            big_endian_read(slice_head(edit->key, 2)) != change->slot)
            return false;
    }
    return true;
}

status_t shard_take_slot_batch(call_t *call) {
    const slot_batch_delivery_t *delivery = call->request;
    ownership_t ownership;
    TRY(load_move(call, delivery->move_id, false, &ownership));
    slot_set_t clean = slot_set_without(ownership.moving, &ownership.stale);
    if (slot_set_count(&clean) != slot_set_count(&ownership.moving))
        return problem_set(call->problem, ST_BUSY,
                           "the target is still removing an earlier copy of these slots");
    if (delivery->sequence <= ownership.deliveries)
        return ST_OK;
    change_list_t changes = {0};
    bool is_valid =
        delivery->sequence == ownership.deliveries + 1 &&
        (!delivery->changes.len || DECODE(call->arena, change_list, delivery->changes, &changes));
    for (size_t i = 0; is_valid && i < changes.count; i++)
        is_valid = changes.items[i].slot < SLOT_COUNT &&
                   slot_set_has(&ownership.moving, (unsigned)changes.items[i].slot) &&
                   stays_in_slot(&changes.items[i]);
    if (!is_valid)
        return problem_set(
            call->problem, ST_BAD_MESSAGE,
            "the batch is malformed, out of order or not of the slots that are moving");
    /* Each keeps its request's id, so a retry that follows the slot gets its first answer here. */
    for (size_t i = 0; i < changes.count; i++) {
        call->change = changes.items[i];
        TRY(call_submit(call));
    }
    ownership.deliveries++;
    shard_save_ownership(call, &ownership);
    return ST_OK;
}

/* Deletes the slots that have left, record by record so that the indexes are updated too. */
status_t shard_clean_up(call_t *call) {
    shard_state_t *state = call->state;
    ownership_t ownership;
    TRY(ownership_load(&call->view, &ownership));
    unsigned slot;
    key_range_t range;
    slice_t resume = slice_at(state->cleaned_to.bytes, state->cleaned_to.len);
    bool is_resuming = resume.len && slot_set_has(&ownership.stale,
                                                  (unsigned)big_endian_read(slice_head(resume, 2)));
    if (!next_range(call->arena, &ownership.stale, is_resuming ? resume : SLICE(""), &slot, &range))
        return ST_OK;
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    edit_list_t *edits = &call->change.edits;
    call->change.slot = slot;
    for (slice_t key, value; edits->count < CLEAN_RECORDS && cursor_next(cursor, &key, &value);)
        change_delete(&call->change, call->arena, arena_copy(call->arena, key));
    TRY(cursor_close(&cursor));
    /* Only a walk from the slot's start proves it empty, since a commit may have failed. */
    bool is_empty = !edits->count && !is_resuming;
    state->cleaned_to.len = 0;
    if (edits->count == CLEAN_RECORDS)
        key_add_bytes(&state->cleaned_to, edits->items[edits->count - 1].key);
    if (is_empty) {
        slot_set_remove(&ownership.stale, slot);
        shard_save_ownership(call, &ownership);
    }
    call->wait = true;
    call->rest_ms = (int64_t)edits->count * SECOND_MS / call->settings->clean_per_s;
    return call_submit(call);
}

status_t shard_report_status(call_t *call) {
    shard_status_t *status = call->reply;
    ownership_t ownership;
    TRY(ownership_load(&call->view, &ownership));
    status->slots = arena_copy(call->arena, slot_set_bytes(&ownership.owned));
    status->slots_to_clean = slot_set_count(&ownership.stale);
    TRY(slot_counters_sum(&call->view, INDEX_COUNT, SLICE(""), &ownership.owned, &status->links));
    return slot_counters_sum(&call->view, INDEX_COUNT, SLICE(""), &ownership.moving,
                             &status->links_in_move);
}
