/* /api/v1/links/{code}/stats and /api/v1/stats */
#include "gateway/api/routes.h"
#include "gateway/formats/json/fields.h"

typedef struct {
    stats_request_t request;
    bool has_from;
} query_t;

/* Leaves `day` alone when the parameter is absent or empty. */
static status_t read_day(api_t *api, const char *name, uint64_t *day) {
    slice_t text = request_parameter(api->request, name);
    if (!text.len)
        return ST_OK;
    int64_t time_ms = 0;
    TRY(problem_blame(api->problem, name,
                      timestamp_parse(text, DATE_MEANS_START, &time_ms, api->problem)));
    *day = (uint64_t)(time_ms / DAY_MS);
    return ST_OK;
}

static status_t read_query(api_t *api, query_t *query) {
    stats_request_t *request = &query->request;
    slice_t interval = request_parameter(api->request, "interval");
    request->by_hour = slice_is(interval, "hour");
    if (interval.len && !request->by_hour && !slice_is(interval, "day"))
        return field_refuse(api->problem, "interval", "must be day or hour");

    request->last_day = (uint64_t)(api->operation.now_ms / DAY_MS);
    TRY(read_day(api, "to", &request->last_day));
    unsigned most = request->by_hour ? STATS_MAX_DAYS_BY_HOUR : STATS_MAX_DAYS;
    uint64_t earliest = request->last_day < most ? 0 : request->last_day - most + 1;
    request->first_day = earliest;
    query->has_from = request_parameter(api->request, "from").len > 0;
    TRY(read_day(api, "from", &request->first_day));
    if (request->first_day > request->last_day)
        return field_refuse(api->problem, "from",
                            "must not be after to, which is today unless given");
    if (request->first_day < earliest)
        return field_refuse(
            api->problem, "from",
            "is too early: stats by %s cover at most %u days; ask for them in parts",
            request->by_hour ? "hour" : "day", most);
    return ST_OK;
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

static json_t *json_of_stats(arena_t *arena, const stats_request_t *range, const stats_t *stats) {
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
    return object;
}

/* Imported clicks have no days, so they are the same for any range. NULL when they are unknown. */
static status_t reply_stats(api_t *api, query_t query, click_link_t link,
                            const uint64_t *imported_clicks) {
    stats_request_t *request = &query.request;
    request->link = link;
    stats_t stats;
    TRY(operation_ask(&api->operation, &EXCHANGE(STATS_GET, request, &stats)));
    if (!query.has_from && !stats.periods.count)
        request->first_day = request->last_day;
    else if (!query.has_from &&
             stats.periods.items[0].start_ms / DAY_MS > (int64_t)request->first_day)
        request->first_day = (uint64_t)(stats.periods.items[0].start_ms / DAY_MS);
    json_t *json = json_of_stats(api->arena, request, &stats);
    json_set(json, "imported_clicks",
             imported_clicks ? json_of_count((*imported_clicks & INT64_MAX)) : json_null());
    return reply_json(api->request, 200, json);
}

status_t route_link_stats(api_t *api) {
    link_name_t name;
    link_t link;
    query_t query = {0};
    TRY(api_link_name(api, &name));
    TRY(read_query(api, &query));
    TRY(link_find(&api->operation, &name, &link));
    return reply_stats(api, query, (click_link_t){link.tenant_id, link.name.domain, link.name.code},
                       &link.imported_clicks);
}

status_t route_tenant_stats(api_t *api) {
    query_t query = {0};
    TRY(read_query(api, &query));
    slice_t tenant_id = api->operation.caller.tenant.tenant_id;
    link_count_t count;
    bool is_counted = quotas_count_links(api->operation.service->quotas, api->arena, tenant_id,
                                         &count, &(problem_t){0}) == ST_OK;
    return reply_stats(api, query, (click_link_t){.tenant_id = tenant_id},
                       is_counted ? &count.imported_clicks : NULL);
}

static json_t *json_of_ranked(const operation_t *operation, const ranked_link_t *ranked) {
    link_name_t name = {ranked->link.domain, ranked->link.code};
    json_t *object = json_object();
    json_set(object, "short_url", json_of_text(link_short_url(operation, &name)));
    json_set(object, "short_code", json_of_text(name.code));
    json_set(object, "domain", json_of_optional_text(name.domain));
    json_set(object, "human_clicks", json_of_count(ranked->total.human_clicks));
    json_set(object, "bot_clicks", json_of_count(ranked->total.bot_clicks));
    return object;
}

status_t route_top_links(api_t *api) {
    enum { DEFAULT_LIMIT = 10 };
    query_t query = {0};
    TRY(read_query(api, &query));
    ranking_request_t request = {api->operation.caller.tenant.tenant_id, query.request.first_day,
                                 query.request.last_day, DEFAULT_LIMIT};
    TRY(api_number_parameter(api, "limit", 1, RANKING_MAX_LINKS, &request.limit));
    ranking_t ranking;
    TRY(operation_ask(&api->operation, &EXCHANGE(LINK_RANKING, &request, &ranking)));
    json_t *links = json_array();
    for (size_t i = 0; i < ranking.links.count; i++)
        json_array_append_new(links, json_of_ranked(&api->operation, &ranking.links.items[i]));
    return reply_json(api->request, 200,
                      json_pack("{s:o, s:b}", "links", links, "is_partial", ranking.is_partial));
}
