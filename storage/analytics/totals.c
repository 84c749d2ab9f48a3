#include "storage/analytics/totals.h"

#include <stdlib.h>

#include "storage/analytics/days.h"
#include "storage/analytics/keys.h"

enum { CANDIDATES = 2000, MAX_DAYS_READ = 100000 };

void analytics_merge(slice_t key, const slice_t *values, size_t count, buffer_t *merged) {
    if (!key_is_total(key)) {
        rollup_merge(key, values, count, merged);
        return;
    }
    arena_t unused = {0}; /* a total has no lists */
    click_total_t sum = {.first_day = UINT64_MAX}, part;
    for (size_t i = 0; i < count; i++) {
        if (!DECODE(&unused, click_total, values[i], &part))
            continue;
        sum.human_clicks += part.human_clicks;
        sum.bot_clicks += part.bot_clicks;
        sum.first_day = part.first_day < sum.first_day ? part.first_day : sum.first_day;
        sum.last_day = part.last_day > sum.last_day ? part.last_day : sum.last_day;
    }
    codec_write(merged, &click_total_type, &sum);
}

status_t totals_read(const view_t *view, uint64_t generation, click_link_list_t links,
                     int64_t now_ms, click_total_list_t *totals) {
    if (links.count > TOTALS_MAX_LINKS)
        return problem_set(view->problem, ST_TOO_LARGE, "ask for at most %d totals at a time",
                           TOTALS_MAX_LINKS);
    *totals =
        (click_total_list_t){ARENA_ARRAY(view->arena, click_total_t, links.count), links.count};
    for (size_t i = 0; i < links.count; i++) {
        slice_t key =
            total_key(view->arena, generation, &links.items[i], (uint64_t)(now_ms / DAY_MS));
        TRY(allow_missing(VIEW_LOAD(view, FAMILY_DERIVED, key, click_total, &totals->items[i])));
    }
    return ST_OK;
}

static int most_clicks_first(const void *left, const void *right) {
    const ranked_link_t *a = left, *b = right;
    if (a->total.human_clicks != b->total.human_clicks)
        return a->total.human_clicks > b->total.human_clicks ? -1 : 1;
    int order = slice_compare(a->link.domain, b->link.domain);
    return order ? order : slice_compare(a->link.code, b->link.code);
}

static void keep_best(ranked_link_list_t *links, size_t most) {
    qsort(links->items, links->count, sizeof *links->items, most_clicks_first);
    if (links->count > most)
        links->count = most;
}

/* The links with the largest totals among those that may have clicks in the range. */
static status_t find_candidates(const view_t *view, uint64_t generation,
                                const ranking_request_t *request, ranked_link_list_t *found) {
    *found =
        (ranked_link_list_t){ARENA_ARRAY(view->arena, ranked_link_t, (size_t)2 * CANDIDATES), 0};
    cursor_t *cursor =
        cursor_open(view, FAMILY_DERIVED,
                    link_totals_range(view->arena, generation, request->tenant_id), SCAN_FORWARD);
    uint64_t too_few = 0;
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        click_total_t total;
        status = view_decode(view, &click_total_type, value, &total);
        if (total.human_clicks <= too_few || total.last_day < request->first_day ||
            total.first_day > request->last_day)
            continue;
        found->items[found->count++] =
            (ranked_link_t){key_link(arena_copy(view->arena, key)), total};
        if (found->count == (size_t)2 * CANDIDATES) {
            keep_best(found, CANDIDATES);
            too_few = found->items[CANDIDATES - 1].total.human_clicks;
        }
    }
    TRY(cursor_close(&cursor));
    keep_best(found, CANDIDATES);
    return status;
}

static status_t add_day(void *context, uint64_t day, const rollup_t *rollup) {
    (void)day;
    click_total_t *total = context;
    total->human_clicks += rollup->human_clicks;
    total->bot_clicks += rollup->bot_clicks;
    return ST_OK;
}

static status_t narrow_to_range(const view_t *view, uint64_t generation,
                                const ranking_request_t *request, ranked_link_t *ranked,
                                uint64_t *days_read) {
    click_total_t *total = &ranked->total;
    if (total->first_day >= request->first_day && total->last_day <= request->last_day)
        return ST_OK;
    *total = (click_total_t){
        .first_day = total->first_day > request->first_day ? total->first_day : request->first_day,
        .last_day = total->last_day < request->last_day ? total->last_day : request->last_day};
    *days_read += total->last_day - total->first_day + 1;
    return days_visit(view, generation, &ranked->link, total->first_day, total->last_day, add_day,
                      total);
}

/* A link cannot have more clicks in a range than in total. Links are therefore tried in order of
 * falling total, until the next total is too small to enter the list. */
status_t totals_rank(const view_t *view, uint64_t generation, const ranking_request_t *request,
                     ranking_t *ranking) {
    if (!request->limit || request->limit > RANKING_MAX_LINKS ||
        request->last_day >= CLICK_TIME_LIMIT_MS / DAY_MS ||
        request->first_day > request->last_day ||
        request->last_day - request->first_day >= STATS_MAX_DAYS)
        return problem_set(view->problem, ST_BAD_REQUEST,
                           "a ranking needs a range of days, and a limit from 1 to %d",
                           RANKING_MAX_LINKS);
    ranked_link_list_t candidates;
    TRY(find_candidates(view, generation, request, &candidates));
    ranked_link_list_t *best = &ranking->links;
    *best = (ranked_link_list_t){ARENA_ARRAY(view->arena, ranked_link_t, request->limit + 1), 0};
    size_t tried = 0;
    for (uint64_t days_read = 0; tried < candidates.count && days_read < MAX_DAYS_READ; tried++) {
        ranked_link_t *next = &candidates.items[tried];
        if (best->count == request->limit &&
            most_clicks_first(&best->items[best->count - 1], next) < 0)
            return ST_OK;
        TRY(narrow_to_range(view, generation, request, next, &days_read));
        if (next->total.human_clicks)
            best->items[best->count++] = *next;
        keep_best(best, request->limit);
    }
    ranking->is_partial = tried < candidates.count || tried == CANDIDATES;
    return ST_OK;
}
