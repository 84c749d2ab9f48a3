#include "storage/core/paging.h"

#include "storage/core/key.h"

/* A few milliseconds, for which other tenants wait. A full page of matches fits. */
enum { MAX_COST = 22000, MAX_BYTES = 2 * 1024 * 1024 };

status_t paging_scan(const view_t *view, family_t family, slice_t prefix,
                     const page_request_t *request, paging_fn *choose, const void *context,
                     page_t *page) {
    key_range_t range = key_range_of_prefix(view->arena, prefix);
    if (request->after.len) {
        key_builder_t first = {0};
        key_add_bytes(&first, prefix);
        key_add_text(&first, request->after); /* appending NUL gives the next possible key */
        range.first = key_finish(&first, view->arena);
    }
    size_t limit =
        request->limit && request->limit <= PAGE_MAX_ROWS ? request->limit : PAGE_MAX_ROWS + 1;
    arena_t scratch = {0};
    view_t row_view = {.store = view->store, .arena = &scratch, .problem = view->problem};
    cursor_t *cursor = cursor_open(view, family, range, SCAN_FORWARD);
    status_t status = ST_OK;
    size_t cost = 0, bytes = 0;
    slice_t key, value;
    while (status == ST_OK && !page->stopped_at.len && cursor_next(cursor, &key, &value)) {
        candidate_t candidate = {
            .sort_key = slice_skip(key, prefix.len), .value = value, .view = &row_view, .cost = 1};
        status = choose(context, &candidate);
        if (candidate.record.len)
            LIST_ADD(view->arena, page->rows) =
                (page_row_t){arena_copy(view->arena, candidate.sort_key),
                             arena_copy(view->arena, candidate.record)};
        cost += candidate.cost;
        bytes += candidate.record.len;
        if (page->rows.count == limit || cost >= MAX_COST || bytes >= MAX_BYTES)
            page->stopped_at = arena_copy(view->arena, candidate.sort_key);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    TRY(cursor_close(&cursor));
    return status;
}
