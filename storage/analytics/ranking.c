#include "storage/analytics/ranking.h"

#include <stdlib.h>

#include "storage/analytics/days.h"
#include "storage/analytics/keys.h"
#include "storage/analytics/totals.h"

enum { CANDIDATES = 2000, MAX_DAYS_READ = 100000 };

typedef struct {
    click_total_t total;
    bool has_stored_total;
} recent_t;

typedef struct {
    const click_counts_t *counts;
    const ranking_request_t *request;
    /* The links with deferred clicks in the range. */
    interner_t recent_names;
    recent_t *recent;
    /* The links with the largest totals among those that may have clicks in the range. */
    ranked_link_list_t candidates;
    uint64_t too_few;
} search_t;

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

static bool may_be_in_range(const search_t *self, const click_total_t *total) {
    return total->last_day >= self->request->first_day &&
           total->first_day <= self->request->last_day;
}

static void index_recent(search_t *self) {
    arena_t *arena = self->counts->view.arena;
    self->recent = ARENA_ARRAY(arena, recent_t, self->counts->deferred.count);
    for (size_t i = 0; i < self->counts->deferred.count; i++) {
        const deferred_sum_t *sum = &self->counts->deferred.items[i];
        char place[CLICK_LINK_MAX_BYTES];
        if (!may_be_in_range(self, &sum->total))
            continue;
        size_t number =
            interner_add(&self->recent_names, arena, click_link_join(&sum->link, place));
        total_add(&self->recent[number].total, &sum->total);
    }
}

static recent_t *find_recent(const search_t *self, click_link_t link) {
    char place[CLICK_LINK_MAX_BYTES];
    size_t number;
    return self->recent_names.count && click_link_is_valid(&link) &&
                   interner_find(&self->recent_names, click_link_join(&link, place), &number)
               ? &self->recent[number]
               : NULL;
}

static bool is_candidate(const search_t *self, const click_total_t *total) {
    return total->human_clicks > self->too_few && may_be_in_range(self, total);
}

static void add_candidate(search_t *self, click_link_t link, click_total_t total) {
    ranked_link_list_t *found = &self->candidates;
    found->items[found->count++] = (ranked_link_t){link, total};
    if (found->count == (size_t)2 * CANDIDATES) {
        keep_best(found, CANDIDATES);
        self->too_few = found->items[CANDIDATES - 1].total.human_clicks;
    }
}

static status_t add_stored_candidates(search_t *self) {
    const view_t *view = &self->counts->view;
    cursor_t *cursor = cursor_open(
        view, FAMILY_DERIVED,
        link_totals_range(view->arena, self->counts->generation, self->request->tenant_id),
        SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        click_total_t total;
        status = view_decode(view, &click_total_type, value, &total);
        recent_t *recent = find_recent(self, key_link(key));
        if (recent) {
            total_add(&total, &recent->total);
            recent->has_stored_total = true;
        }
        if (is_candidate(self, &total))
            add_candidate(self, key_link(arena_copy(view->arena, key)), total);
    }
    TRY(cursor_close(&cursor));
    return status;
}

static status_t find_candidates(search_t *self) {
    self->candidates.items =
        ARENA_ARRAY(self->counts->view.arena, ranked_link_t, (size_t)2 * CANDIDATES);
    index_recent(self);
    TRY(add_stored_candidates(self));
    /* These come in no order, so one that ties with the last candidate may belong before it. */
    for (size_t i = 0; i < self->recent_names.count; i++) {
        const recent_t *recent = &self->recent[i];
        if (!recent->has_stored_total && recent->total.human_clicks &&
            recent->total.human_clicks >= self->too_few)
            add_candidate(self, click_link_split(self->recent_names.items[i]), recent->total);
    }
    keep_best(&self->candidates, CANDIDATES);
    return ST_OK;
}

static status_t add_day(void *context, uint64_t day, const rollup_t *rollup) {
    (void)day;
    click_total_t *total = context;
    total->human_clicks += rollup->human_clicks;
    total->bot_clicks += rollup->bot_clicks;
    return ST_OK;
}

static status_t narrow_to_range(const search_t *self, ranked_link_t *ranked, uint64_t *days_read) {
    const ranking_request_t *request = self->request;
    click_total_t *total = &ranked->total;
    if (total->first_day >= request->first_day && total->last_day <= request->last_day)
        return ST_OK;
    const recent_t *recent = find_recent(self, ranked->link);
    *total = (click_total_t){
        recent ? recent->total.human_clicks : 0, recent ? recent->total.bot_clicks : 0,
        total->first_day > request->first_day ? total->first_day : request->first_day,
        total->last_day < request->last_day ? total->last_day : request->last_day};
    *days_read += total->last_day - total->first_day + 1;
    return days_visit(&self->counts->view, self->counts->generation, &ranked->link,
                      total->first_day, total->last_day, add_day, total);
}

/* A link cannot have more clicks in a range than in total. Links are therefore tried in order of
 * falling total, until the next total is too small to enter the list. */
static status_t rank(const click_counts_t *counts, const ranking_request_t *request,
                     ranking_t *ranking) {
    search_t search = {.counts = counts, .request = request};
    TRY(find_candidates(&search));
    ranked_link_list_t candidates = search.candidates, *best = &ranking->links;
    *best =
        (ranked_link_list_t){ARENA_ARRAY(counts->view.arena, ranked_link_t, request->limit + 1), 0};
    size_t tried = 0;
    for (uint64_t days_read = 0; tried < candidates.count && days_read < MAX_DAYS_READ; tried++) {
        ranked_link_t *next = &candidates.items[tried];
        if (best->count == request->limit &&
            most_clicks_first(&best->items[best->count - 1], next) < 0)
            return ST_OK;
        TRY(narrow_to_range(&search, next, &days_read));
        if (next->total.human_clicks)
            best->items[best->count++] = *next;
        keep_best(best, request->limit);
    }
    ranking->is_partial = tried < candidates.count || tried == CANDIDATES;
    return ST_OK;
}

status_t ranking_read(deferred_t *deferred, const view_t *view, const ranking_request_t *request,
                      ranking_t *ranking) {
    if (!request->limit || request->limit > RANKING_MAX_LINKS ||
        request->last_day >= CLICK_TIME_LIMIT_MS / DAY_MS ||
        request->first_day > request->last_day ||
        request->last_day - request->first_day >= STATS_MAX_DAYS)
        return problem_set(view->problem, ST_BAD_REQUEST,
                           "a ranking needs a range of days, and a limit from 1 to %d",
                           RANKING_MAX_LINKS);
    click_counts_t counts;
    status_t status = click_counts_open(&counts, deferred, view,
                                        &(deferred_query_t){.links_of_tenant = request->tenant_id});
    if (status == ST_OK)
        status = rank(&counts, request, ranking);
    click_counts_close(&counts);
    return status;
}
