#include "actors/runtime/log_serving.h"

enum {
    PAGE_BYTES = 512 * 1024,
    /* Past this, catching up would take longer than starting afresh. */
    FARTHEST_BEHIND = 50000,
    COPY_BYTES = 1024 * 1024,
};

/* A failover continues the log under a new epoch, but a restore begins another history. */
static bool is_in_log(call_t *call, position_t position) {
    change_list_t found;
    return position.epoch == call->position.epoch ||
           (position.index &&
            journal_read(&call->view, position.index, position.index, 1, &found) == ST_OK &&
            found.items[0].position.epoch == position.epoch);
}

static size_t page_bytes(const call_t *call, size_t most) {
    uint64_t wanted = ((const log_query_t *)call->request)->page_bytes;
    return wanted && wanted < most ? wanted : most;
}

static status_t follow(call_t *call, uint64_t farthest, change_list_t *changes) {
    log_page_t *page = call->reply;
    position_t after = ((const log_query_t *)call->request)->after, end = call->position;
    *changes = (change_list_t){0};
    page->through = end;
    page->missed =
        after.index > end.index || end.index - after.index > farthest || !is_in_log(call, after);
    if (page->missed || after.index == end.index) {
        call->wait = !page->missed && call->may_wait;
        return ST_OK;
    }
    change_list_t found;
    status_t status =
        journal_read(&call->view, after.index + 1, end.index, page_bytes(call, PAGE_BYTES), &found);
    page->missed = status == ST_NOT_FOUND;
    if (status != ST_OK)
        return allow_missing(status);
    *changes = found;
    page->through = found.items[found.count - 1].position;
    page->more = page->through.index < end.index;
    return ST_OK;
}

status_t call_follow_log(call_t *call, change_list_t *changes) {
    return follow(call, FARTHEST_BEHIND, changes);
}

status_t call_copy_range(call_t *call, key_range_t range, record_filter_fn *is_wanted,
                         int64_t *bytes_left) {
    log_page_t *page = call->reply;
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    for (slice_t key, value; !page->more && cursor_next(cursor, &key, &value);
         *bytes_left -= (int64_t)(key.len + value.len)) {
        page->more = *bytes_left <= 0;
        if (page->more)
            page->next_key = arena_copy(call->arena, key);
        else if (!is_wanted || is_wanted(call, (raw_record_t){key, value}))
            LIST_ADD(call->arena, page->records) =
                (raw_record_t){arena_copy(call->arena, key), arena_copy(call->arena, value)};
    }
    return cursor_close(&cursor);
}

status_t call_list_changed_records(call_t *call, log_reader_kind_t reader,
                                   record_filter_fn *is_wanted) {
    change_list_t changes;
    TRY(follow(call, reader == READ_BY_REGION ? UINT64_MAX : FARTHEST_BEHIND, &changes));
    for (size_t i = 0; i < changes.count; i++) {
        const change_t *change = &changes.items[i];
        if (reader == READ_BY_REGION && change->is_foreign)
            continue;
        for (size_t j = 0; j < change->edits.count; j++) {
            const edit_t *edit = &change->edits.items[j];
            raw_record_t record = {edit->key, edit->value};
            if (edit->kind != EDIT_DELETE_RANGE && is_wanted(call, record))
                LIST_ADD(call->arena, ((log_page_t *)call->reply)->records) = record;
        }
    }
    return ST_OK;
}

status_t call_serve_region_copy(call_t *call, record_filter_fn *is_wanted) {
    key_range_t range = {.first = ((const log_query_t *)call->request)->from_key};
    ((log_page_t *)call->reply)->through = call->position;
    return call_copy_range(call, range, is_wanted,
                           &(int64_t){(int64_t)page_bytes(call, COPY_BYTES)});
}
