#include "storage/analytics/days.h"

#include "storage/analytics/keys.h"

static status_t visit_range(const view_t *view, key_range_t range, day_fn *visit, void *context) {
    cursor_t *cursor = cursor_open(view, FAMILY_DERIVED, range, SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        rollup_t rollup;
        status = view_decode(view, &rollup_type, value, &rollup);
        if (status == ST_OK)
            status = visit(context, key_day(key), &rollup);
    }
    TRY(cursor_close(&cursor));
    return status;
}

status_t days_visit(const view_t *view, uint64_t generation, const click_link_t *link,
                    uint64_t first, uint64_t last, day_fn *visit, void *context) {
    while (first <= last) {
        uint64_t span_last = first / SPAN_DAYS * SPAN_DAYS + SPAN_DAYS - 1;
        slice_t last_key =
            rollup_key(view->arena, generation, link, last < span_last ? last : span_last);
        key_range_t range = {rollup_key(view->arena, generation, link, first),
                             key_range_of_prefix(view->arena, last_key).limit};
        TRY(visit_range(view, range, visit, context));
        first = span_last + 1;
    }
    return ST_OK;
}
