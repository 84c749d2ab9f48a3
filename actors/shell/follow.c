#include "actors/shell/follow.h"

enum {
    PAGE_BYTES = 512 * 1024,
    /* Past this, catching up would take longer than starting afresh. */
    FARTHEST_BEHIND = 50000,
};

/* A failover continues the log under a new epoch, but a restore begins another history. */
static bool is_in_log(call_t *call, position_t position) {
    change_list_t found;
    return position.epoch == call->position.epoch ||
           (position.index &&
            journal_read(&call->view, position.index, position.index, 1, &found) == ST_OK &&
            found.items[0].position.epoch == position.epoch);
}

status_t call_follow_log(call_t *call, position_t after, log_page_t *page) {
    position_t end = call->position;
    *page = (log_page_t){.through = end};
    page->missed = after.index > end.index || end.index - after.index > FARTHEST_BEHIND ||
                   !is_in_log(call, after);
    if (page->missed)
        return ST_OK;
    if (after.index == end.index) {
        call->wait = call->may_wait;
        return ST_OK;
    }
    status_t status =
        journal_read(&call->view, after.index + 1, end.index, PAGE_BYTES, &page->changes);
    if (status == ST_NOT_FOUND) {
        *page = (log_page_t){.through = end, .missed = true};
        return ST_OK;
    }
    TRY(status);
    page->through = page->changes.items[page->changes.count - 1].position;
    page->more = page->through.index < end.index;
    return ST_OK;
}
