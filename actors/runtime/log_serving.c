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

static status_t follow(call_t *call, position_t after, uint64_t farthest, size_t bytes,
                       log_page_t *page) {
    position_t end = call->position;
    *page = (log_page_t){.through = end};
    page->missed =
        after.index > end.index || end.index - after.index > farthest || !is_in_log(call, after);
    if (page->missed)
        return ST_OK;
    if (after.index == end.index) {
        call->wait = call->may_wait;
        return ST_OK;
    }
    status_t status = journal_read(&call->view, after.index + 1, end.index, bytes, &page->changes);
    if (status == ST_NOT_FOUND) {
        *page = (log_page_t){.through = end, .missed = true};
        return ST_OK;
    }
    TRY(status);
    page->through = page->changes.items[page->changes.count - 1].position;
    page->more = page->through.index < end.index;
    return ST_OK;
}

status_t call_follow_log(call_t *call, position_t after, log_page_t *page) {
    return follow(call, after, FARTHEST_BEHIND, PAGE_BYTES, page);
}

static size_t page_bytes(const feed_request_t *request, size_t most) {
    return request->page_bytes && request->page_bytes < most ? request->page_bytes : most;
}

status_t call_feed_changes(call_t *call, feed_filter_fn *is_wanted) {
    feed_page_t *reply = call->reply;
    const feed_request_t *request = call->request;
    log_page_t page;
    TRY(follow(call, request->after, UINT64_MAX, page_bytes(request, PAGE_BYTES), &page));
    reply->through = page.through;
    reply->missed = page.missed;
    reply->more = page.more;
    for (size_t i = 0; i < page.changes.count; i++) {
        const change_t *change = &page.changes.items[i];
        for (size_t j = 0; !change->is_foreign && j < change->edits.count; j++) {
            const edit_t *edit = &change->edits.items[j];
            account_record_t record = {edit->key, edit->value};
            if (edit->kind != EDIT_DELETE_RANGE && is_wanted(call, record))
                LIST_ADD(call->arena, reply->records) = record;
        }
    }
    return ST_OK;
}

status_t call_feed_copy(call_t *call, feed_filter_fn *is_wanted) {
    feed_page_t *reply = call->reply;
    const feed_request_t *request = call->request;
    key_range_t range = {.first = request->from_key};
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    size_t bytes = 0;
    reply->through = call->position;
    for (slice_t key, value; !reply->more && cursor_next(cursor, &key, &value);
         bytes += key.len + value.len) {
        reply->more = bytes >= page_bytes(request, COPY_BYTES);
        if (reply->more)
            reply->next_key = arena_copy(call->arena, key);
        else if (is_wanted(call, (account_record_t){key, value}))
            LIST_ADD(call->arena, reply->records) =
                (account_record_t){arena_copy(call->arena, key), arena_copy(call->arena, value)};
    }
    return cursor_close(&cursor);
}
