#include "storage/replica/batches.h"

enum { PAGE_BYTES = 1024 * 1024 };

static status_t read_page(cursor_t *cursor, const view_t *view, log_batch_t *batch) {
    arena_t scratch = {0};
    view_t passing = {.arena = &scratch, .problem = view->problem};
    bool is_anchored = batch->after.index == 0;
    status_t status = ST_OK;
    size_t bytes = 0;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);
         arena_reset(&scratch)) {
        change_t change;
        status = view_decode(&passing, &change_type, value, &change);
        if (status != ST_OK || (bytes >= PAGE_BYTES && !change.continues_group))
            break;
        if (change.position.index != batch->last.index + is_anchored) {
            status = ST_NOT_FOUND;
        } else if (!is_anchored) {
            status = change.position.epoch == batch->after.epoch ? ST_OK : ST_CHANGED;
            is_anchored = true;
        } else {
            LIST_ADD(view->arena, batch->changes) = arena_copy(view->arena, value);
            batch->last = change.position;
            bytes += value.len;
        }
    }
    arena_free(&scratch);
    return status;
}

status_t batches_read(const view_t *view, position_t after, position_t end, log_batch_t *batch) {
    *batch = (log_batch_t){.after = after, .last = after};
    if (after.index > end.index)
        return ST_CHANGED;
    key_range_t range = {journal_change_key(view->arena, after.index),
                         journal_change_key(view->arena, end.index + 1)};
    cursor_t *cursor = cursor_open(view, FAMILY_LOG, range, SCAN_FORWARD);
    status_t status = read_page(cursor, view, batch);
    TRY(cursor_close(&cursor));
    return status;
}

log_batch_t batches_epoch_start(arena_t *arena, position_t after, uint64_t epoch, int64_t now_ms) {
    change_t first = {{epoch, after.index + 1}, .at_ms = now_ms};
    log_batch_t batch = {.after = after, .last = first.position};
    LIST_ADD(arena, batch.changes) = ENCODE(arena, change, &first);
    return batch;
}

static status_t refuse(problem_t *problem) {
    return problem_set(problem, ST_BAD_MESSAGE,
                       "a batch of changes is malformed, or does not continue this log");
}

/* Ranges are checked here because RocksDB rejects a reversed range only after writing it to the
 * write-ahead log. */
static bool are_valid(edit_list_t edits) {
    for (const edit_t *edit = edits.items; edit < edits.items + edits.count; edit++)
        if (edit->kind > EDIT_DELETE_RANGE ||
            (edit->kind == EDIT_DELETE_RANGE && slice_compare(edit->key, edit->value) > 0))
            return false;
    return true;
}

/* Validates the whole batch first, so that a batch is never staged or applied in part. */
static status_t decode(arena_t *arena, const log_batch_t *batch, position_t after,
                       change_list_t *changes, problem_t *problem) {
    *changes =
        (change_list_t){ARENA_ARRAY(arena, change_t, batch->changes.count), batch->changes.count};
    if (!changes->count)
        return ST_OK;
    if (!position_equal(batch->after, after))
        return refuse(problem);
    for (size_t i = 0; i < changes->count; i++) {
        change_t *change = &changes->items[i];
        if (!DECODE(arena, change, batch->changes.items[i], change) ||
            change->position.index != after.index + 1 || change->position.epoch < after.epoch ||
            change->request_id.len > REQUEST_ID_BYTES || change->slot >= SLOT_COUNT ||
            !are_valid(change->edits))
            return refuse(problem);
        after = change->position;
    }
    return position_equal(batch->last, after) ? ST_OK : refuse(problem);
}

/* Commits in the same groups as the primary did, since derived rows may depend on what is already
 * committed. */
static status_t replay(journal_t *journal, change_list_t changes, int64_t now_ms,
                       problem_t *problem) {
    for (size_t i = 0; i < changes.count; i++) {
        change_t *change = &changes.items[i];
        if (i && !change->continues_group) {
            journal_skip_sync(journal);
            TRY(journal_commit(journal, now_ms, problem));
        }
        journal_start_epoch(journal, change->position.epoch);
        journal_append(journal, change);
        TRY(journal_apply(journal, change, problem));
    }
    return ST_OK;
}

static status_t store(journal_t *journal, arena_t *arena, const log_batch_t *committed,
                      bool was_staged, const log_batch_t *staged, int64_t now_ms,
                      problem_t *problem) {
    change_list_t changes, unused;
    position_t end = journal_position(journal);
    TRY(decode(arena, committed, end, &changes, problem));
    TRY(decode(arena, staged, changes.count ? committed->last : end, &unused, problem));
    TRY(replay(journal, changes, now_ms, problem));
    journal_put_staged(journal,
                       staged->changes.count ? ENCODE(arena, log_batch, staged) : SLICE(""));
    if (was_staged && !staged->changes.count)
        journal_skip_sync(journal);
    return journal_commit(journal, now_ms, problem);
}

status_t batches_store(journal_t *journal, const log_batch_t *committed, bool was_staged,
                       const log_batch_t *staged, int64_t now_ms, problem_t *problem) {
    arena_t arena = {0};
    journal_begin(journal, now_ms);
    status_t status = store(journal, &arena, committed, was_staged, staged, now_ms, problem);
    journal_abandon(journal);
    arena_free(&arena);
    return status;
}

status_t batches_load_staged(const view_t *view, position_t end, log_batch_t *staged) {
    TRY(allow_missing(VIEW_LOAD(view, FAMILY_LOG, JOURNAL_STAGED_KEY, log_batch, staged)));
    if (!position_equal(staged->after, end))
        *staged = (log_batch_t){0};
    return ST_OK;
}
