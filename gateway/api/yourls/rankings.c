#include "gateway/api/yourls/rankings.h"

#include <sodium.h>
#include <stdlib.h>

#include "gateway/clicks/totals.h"
#include "gateway/service/merge_pages.h"

static stats_request_t all_time(const operation_t *operation) {
    uint64_t today = (uint64_t)(operation->now_ms / DAY_MS);
    return (stats_request_t){.link.tenant_id = operation->caller.tenant.tenant_id,
                             .first_day = today - STATS_MAX_DAYS + 1,
                             .last_day = today};
}

status_t rankings_count_all(const operation_t *operation, uint64_t *links, uint64_t *clicks) {
    stats_request_t request = all_time(operation);
    stats_t stats;
    TRY(operation_ask(operation, &EXCHANGE(STATS_GET, &request, &stats)));
    link_count_t count;
    TRY(quotas_count_links(operation->service->quotas, operation->arena, request.link.tenant_id,
                           &count, operation->problem));
    *links = count.links;
    *clicks = stats.total.human_clicks + count.imported_clicks;
    return ST_OK;
}

status_t rankings_count_clicks(const operation_t *operation, counted_links_t links) {
    for (size_t first = 0; first < links.count; first += TOTALS_MAX_LINKS) {
        click_link_list_t names = {0};
        for (size_t i = first; i < links.count && names.count < TOTALS_MAX_LINKS; i++) {
            const link_t *link = &links.items[i].link;
            LIST_ADD(operation->arena, names) =
                (click_link_t){link->tenant_id, link->name.domain, link->name.code};
        }
        click_total_t *totals;
        status_t status = click_totals_ask(operation->service->client, operation->arena, names,
                                           operation->service->settings->actor_timeout_ms, &totals);
        if (status != ST_OK)
            return problem_set(operation->problem, status,
                               "analytics did not give the clicks; try again shortly");
        for (size_t i = 0; i < names.count; i++)
            links.items[first + i].clicks =
                totals[i].human_clicks + links.items[first + i].link.imported_clicks;
    }
    return ST_OK;
}

static status_t add_newest(const operation_t *operation, size_t count, counted_links_t *links,
                           bool *has_more) {
    link_query_t query = {.tenant_id = operation->caller.tenant.tenant_id, .page.limit = count};
    page_t page;
    TRY(merged_links_page(operation, query, &page));
    *has_more = page.stopped_at.len > 0;
    for (size_t i = 0; i < page.rows.count; i++) {
        counted_link_t counted = {0};
        if (!DECODE(operation->arena, link, page.rows.items[i].record, &counted.link))
            return problem_set(operation->problem, ST_CORRUPT, "a link cannot be read");
        LIST_ADD(operation->arena, *links) = counted;
    }
    return ST_OK;
}

static bool includes(counted_links_t links, const link_name_t *name) {
    for (size_t i = 0; i < links.count; i++)
        if (slice_equal(links.items[i].link.name.code, name->code) &&
            slice_equal(links.items[i].link.name.domain, name->domain))
            return true;
    return false;
}

static status_t add_most_clicked(const operation_t *operation, size_t count,
                                 counted_links_t *links) {
    stats_request_t range = all_time(operation);
    ranking_request_t request = {range.link.tenant_id, range.first_day, range.last_day,
                                 RANKING_MAX_LINKS};
    ranking_t ranking;
    TRY(operation_ask(operation, &EXCHANGE(LINK_RANKING, &request, &ranking)));
    for (size_t i = 0, live = 0; i < ranking.links.count && live < count; i++) {
        link_name_t name = {ranking.links.items[i].link.domain, ranking.links.items[i].link.code};
        if (!includes(*links, &name)) {
            counted_link_t counted = {0};
            status_t status = link_find(operation, &name, &counted.link);
            if (status == ST_NOT_FOUND ||
                (status == ST_OK && counted.link.behaviour.state == LINK_DELETED))
                continue;
            TRY(status);
            LIST_ADD(operation->arena, *links) = counted;
        }
        live++;
    }
    return ST_OK;
}

static int fewest_clicks_first(const void *left, const void *right) {
    const counted_link_t *a = left, *b = right;
    if (a->clicks != b->clicks)
        return a->clicks < b->clicks ? -1 : 1;
    return (a->link.created_at_us > b->link.created_at_us) -
           (a->link.created_at_us < b->link.created_at_us);
}

static int most_clicks_first(const void *a, const void *b) {
    return -fewest_clicks_first(a, b);
}

static void shuffle(counted_links_t links) {
    for (size_t i = links.count; i > 1; i--) {
        counted_link_t *chosen = &links.items[randombytes_uniform((uint32_t)i)];
        counted_link_t last = links.items[i - 1];
        links.items[i - 1] = *chosen;
        *chosen = last;
    }
}

status_t rankings_list(const operation_t *operation, slice_t filter, size_t count,
                       counted_links_t *links) {
    bool is_last = slice_is(filter, "last"), is_bottom = slice_is(filter, "bottom");
    bool is_random = slice_is(filter, "rand") || slice_is(filter, "random");
    bool is_top = !is_last && !is_bottom && !is_random, has_more = false;
    TRY(add_newest(operation, is_last && count < PAGE_MAX_ROWS ? count : PAGE_MAX_ROWS, links,
                   &has_more));
    if (has_more && count > links->count)
        return problem_set(operation->problem, ST_INVALID_FIELD,
                           "start and limit together may reach %zu links; GET /api/v1/links lists "
                           "them all",
                           links->count);
    if (has_more && is_top)
        TRY(add_most_clicked(operation, count, links));
    TRY(rankings_count_clicks(operation, *links));
    if (is_random)
        shuffle(*links);
    else if (!is_last && links->count)
        qsort(links->items, links->count, sizeof *links->items,
              is_top ? most_clicks_first : fewest_clicks_first);
    if (links->count > count)
        links->count = count;
    return ST_OK;
}
