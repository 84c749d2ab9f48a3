#include "actors/shell/follow.h"

enum {
    PAGE_BYTES = 512 * 1024,
    /* Past this, catching up would take longer than starting afresh. */
    FARTHEST_BEHIND = 50000,
};

status_t call_follow_log(call_t *call, position_t after, log_page_t *page) {
    position_t end = call->position;
    *page = (log_page_t){.through = end};
    page->missed = after.epoch != end.epoch || after.index > end.index ||
                   end.index - after.index > FARTHEST_BEHIND;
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
    page->through.index = page->changes.items[page->changes.count - 1].position.index;
    page->more = page->through.index < end.index;
    return ST_OK;
}
