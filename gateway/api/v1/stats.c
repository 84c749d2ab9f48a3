/* /api/v1/links/{code}/stats and /api/v1/stats */
#include "gateway/service/stats.h"
#include "gateway/api/routes.h"
#include "gateway/service/links/links.h"

static status_t read_range(api_t *api, stats_range_t *range) {
    slice_t interval = request_parameter(api->request, "interval");
    *range = (stats_range_t){.has_from = request_parameter(api->request, "from").len > 0,
                             .to_ms = api->operation.now_ms,
                             .by_hour = slice_is(interval, "hour")};
    if (interval.len && !range->by_hour && !slice_is(interval, "day"))
        return field_refuse(api->problem, "interval", "must be day or hour");
    TRY(api_time_parameter(api, "to", DATE_MEANS_START, &range->to_ms));
    return api_time_parameter(api, "from", DATE_MEANS_START, &range->from_ms);
}

static void set_counts(json_t *object, const period_t *period) {
    json_set(object, "human_clicks", json_of_count(period->human_clicks));
    json_set(object, "bot_clicks", json_of_count(period->bot_clicks));
    json_set(object, "unique_estimate", json_of_count(period->unique_estimate));
}

static json_t *json_of_day(arena_t *arena, uint64_t day) {
    return json_of_text(timestamp_format_day(arena, (int64_t)day * DAY_MS));
}

/* Every day or hour of the range, with or without clicks. */
static json_t *json_of_series(arena_t *arena, const stats_request_t *range, period_list_t periods) {
    json_t *series = json_array();
    size_t next = 0;
    for (int64_t at_ms = (int64_t)range->first_day * DAY_MS;
         at_ms < (int64_t)(range->last_day + 1) * DAY_MS;
         at_ms += range->by_hour ? HOUR_MS : DAY_MS) {
        period_t period = {0};
        if (next < periods.count && periods.items[next].start_ms == at_ms)
            period = periods.items[next++];
        json_t *object = json_object();
        json_set(
            object, range->by_hour ? "hour" : "day",
            json_of_text((range->by_hour ? timestamp_format : timestamp_format_day)(arena, at_ms)));
        set_counts(object, &period);
        json_set(object, "top_country", json_of_optional_text(period.top_country));
        json_array_append_new(series, object);
    }
    return series;
}

/* The names in parentheses can be no host's or country's. The counts add up to `total`. */
static json_t *json_of_shares(arena_t *arena, share_list_t shares, const char *nameless,
                              uint64_t total) {
    json_t *object = json_object();
    for (size_t i = 0; i < shares.count; i++) {
        const share_t *share = &shares.items[i];
        json_set(object, share->name.len ? arena_string(arena, share->name) : nameless,
                 json_of_count(share->clicks));
        total -= share->clicks;
    }
    if (total)
        json_set(object, "(other)", json_of_count(total));
    return object;
}

static status_t reply_stats(api_t *api, const link_name_t *name) {
    arena_t *arena = api->arena;
    stats_range_t asked;
    stats_report_t report;
    TRY(read_range(api, &asked));
    TRY(stats_get(&api->operation, name, asked, &report));
    const stats_request_t *range = &report.range;
    const stats_t *stats = &report.stats;
    uint64_t humans = stats->total.human_clicks;
    json_t *object = json_object();
    json_set(object, "from", json_of_day(arena, range->first_day));
    json_set(object, "to", json_of_day(arena, range->last_day));
    set_counts(object, &stats->total);
    json_set(object, range->by_hour ? "hours" : "days",
             json_of_series(arena, range, stats->periods));
    json_set(object, "countries", json_of_shares(arena, stats->countries, "(unknown)", humans));
    json_set(object, "devices", json_of_shares(arena, stats->devices, "(unknown)", humans));
    json_set(object, "referrers", json_of_shares(arena, stats->referrers, "(direct)", humans));
    json_set(object, "imported_clicks",
             json_of_known_count(report.count.imported_clicks & INT64_MAX, report.knows_count));
    return reply_json(api->request, 200, object);
}

status_t route_link_stats(api_t *api) {
    link_name_t name;
    TRY(api_link_name(api, &name));
    return reply_stats(api, &name);
}

status_t route_tenant_stats(api_t *api) {
    return reply_stats(api, NULL);
}

static json_t *json_of_ranked(const operation_t *operation, const ranked_link_t *ranked,
                              existence_t existence) {
    link_name_t name = {ranked->link.domain, ranked->link.code};
    json_t *object = json_object();
    json_set(object, "short_url", json_of_text(link_short_url(operation, &name)));
    json_set(object, "short_code", json_of_text(name.code));
    json_set(object, "domain", json_of_optional_text(name.domain));
    json_set(object, "human_clicks", json_of_count(ranked->total.human_clicks));
    json_set(object, "bot_clicks", json_of_count(ranked->total.bot_clicks));
    json_set(object, "exists",
             existence == EXISTENCE_UNKNOWN ? json_null()
                                            : json_boolean(existence == EXISTENCE_YES));
    return object;
}

status_t route_top_links(api_t *api) {
    enum { DEFAULT_LIMIT = 10 };
    stats_range_t range;
    uint64_t limit = DEFAULT_LIMIT;
    ranking_t ranking;
    TRY(read_range(api, &range));
    TRY(api_number_parameter(api, "limit", 1, RANKING_MAX_LINKS, &limit));
    TRY(stats_rank_links(&api->operation, range, limit, &ranking));
    const existence_t *found = stats_find_ranked_links(&api->operation, &ranking);
    json_t *links = json_array();
    for (size_t i = 0; i < ranking.links.count; i++)
        json_array_append_new(links,
                              json_of_ranked(&api->operation, &ranking.links.items[i], found[i]));
    return reply_json(api->request, 200,
                      json_pack("{s:o, s:b}", "links", links, "is_partial", ranking.is_partial));
}
