#include "storage/analytics/totals.h"

#include "proto/model/values/timestamp.h"
#include "storage/analytics/keys.h"
#include "storage/analytics/rollup.h"

static bool is_empty(const click_total_t *total) {
    return !total->human_clicks && !total->bot_clicks;
}

void total_add(click_total_t *sum, const click_total_t *part) {
    if (is_empty(part))
        return;
    if (is_empty(sum) || part->first_day < sum->first_day)
        sum->first_day = part->first_day;
    if (part->last_day > sum->last_day)
        sum->last_day = part->last_day;
    sum->human_clicks += part->human_clicks;
    sum->bot_clicks += part->bot_clicks;
}

void analytics_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged) {
    if (!key_is_total(key)) {
        rollup_merge(key, values, count, merged);
        return;
    }
    arena_t unused = {0}; /* a total has no lists */
    click_total_t sum = {0}, part;
    for (size_t i = 0; i < count; i++)
        if (DECODE(&unused, click_total, values[i], &part))
            total_add(&sum, &part);
    codec_write(merged, &click_total_type, &sum);
}

static status_t sum_totals(const click_counts_t *counts, click_link_list_t links, int64_t now_ms,
                           click_total_t *totals) {
    const view_t *view = &counts->view;
    for (size_t i = 0; i < links.count; i++) {
        slice_t key = total_key(view->arena, counts->generation, &links.items[i],
                                (uint64_t)(now_ms / DAY_MS));
        TRY(allow_missing(VIEW_LOAD(view, FAMILY_DERIVED, key, click_total, &totals[i])));
    }
    for (size_t i = 0; i < counts->deferred.count; i++) {
        const deferred_sum_t *sum = &counts->deferred.items[i];
        if (sum->link.code.len ||
            timestamp_month((int64_t)sum->total.first_day * DAY_MS) == timestamp_month(now_ms))
            total_add(&totals[sum->asked], &sum->total);
    }
    return ST_OK;
}

status_t totals_read(deferred_t *deferred, const view_t *view, click_link_list_t links,
                     int64_t now_ms, click_total_list_t *totals) {
    if (links.count > TOTALS_MAX_LINKS)
        return problem_set(view->problem, ST_TOO_LARGE, "ask for at most %d totals at a time",
                           TOTALS_MAX_LINKS);
    *totals =
        (click_total_list_t){ARENA_ARRAY(view->arena, click_total_t, links.count), links.count};
    click_counts_t counts;
    status_t status =
        click_counts_open(&counts, deferred, view, &(deferred_query_t){.links = links});
    if (status == ST_OK)
        status = sum_totals(&counts, links, now_ms, totals->items);
    click_counts_close(&counts);
    return status;
}
