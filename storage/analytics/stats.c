#include "storage/analytics/stats.h"

#include "storage/analytics/days.h"
#include "storage/analytics/keys.h"

typedef struct {
    const view_t *view;
    const click_counts_t *counts;
    uint64_t next_day; /* the earlier ones have been added */
    bool by_hour;
    stats_t *stats;
    country_sums_t countries;
    breakdown_t devices;
    breakdown_t referrers;
} summer_t;

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static period_t period_of(arena_t *arena, const rollup_t *rollup, int64_t start_ms) {
    return (period_t){.start_ms = start_ms,
                      .human_clicks = rollup->human_clicks,
                      .bot_clicks = rollup->bot_clicks,
                      .unique_estimate =
                          smaller(sketch_estimate(rollup->visitors), rollup->human_clicks),
                      .top_country = arena_copy(arena, breakdown_top(rollup->countries))};
}

static status_t add_hours(summer_t *self, const rollup_t *rollup, const period_t *day) {
    arena_t *arena = self->view->arena;
    rollup_list_t hours;
    if (!rollup_hours(rollup, arena, &hours))
        return problem_set(self->view->problem, ST_CORRUPT, "a rollup's hours cannot be read");
    for (const rollup_t *hour = hours.items; hour < hours.items + hours.count; hour++) {
        period_t period = period_of(arena, hour, day->start_ms + (int64_t)hour->hour * HOUR_MS);
        period.unique_estimate = smaller(period.unique_estimate, day->unique_estimate);
        LIST_ADD(arena, self->stats->periods) = period;
    }
    return ST_OK;
}

static status_t add_day(summer_t *self, uint64_t number, const rollup_t *rollup) {
    arena_t *arena = self->view->arena;
    period_t day = period_of(arena, rollup, (int64_t)number * DAY_MS);
    self->stats->total.human_clicks += day.human_clicks;
    self->stats->total.bot_clicks += day.bot_clicks;
    self->stats->total.unique_estimate += day.unique_estimate;
    country_sums_add(&self->countries, arena, rollup->countries);
    breakdown_add_packed(&self->devices, arena, rollup->devices);
    breakdown_add_packed(&self->referrers, arena, rollup->referrers);
    if (self->by_hour)
        return add_hours(self, rollup, &day);
    LIST_ADD(arena, self->stats->periods) = day;
    return ST_OK;
}

/* Returns the first day with deferred clicks that has not been added, or UINT64_MAX. */
static uint64_t next_deferred_day(const summer_t *self) {
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < self->counts->deferred.count; i++) {
        uint64_t day = self->counts->deferred.items[i].total.first_day;
        next = day >= self->next_day ? smaller(day, next) : next;
    }
    return next;
}

/* `stored` may be NULL. */
static status_t add_deferred_day(summer_t *self, uint64_t day, const rollup_t *stored) {
    arena_t *arena = self->view->arena;
    rollup_builder_t *builder = rollup_builder_new(arena);
    if (stored)
        rollup_builder_add_encoded(builder, ENCODE(arena, rollup, stored));
    for (size_t i = 0; i < self->counts->deferred.count; i++)
        if (self->counts->deferred.items[i].total.first_day == day)
            rollup_builder_add_encoded(builder, self->counts->deferred.items[i].rollup);
    rollup_t rollup = rollup_builder_finish(builder);
    self->next_day = day + 1;
    return add_day(self, day, &rollup);
}

static status_t add_deferred_days_before(summer_t *self, uint64_t limit) {
    for (uint64_t day; (day = next_deferred_day(self)) < limit;)
        TRY(add_deferred_day(self, day, NULL));
    return ST_OK;
}

static status_t add_stored_day(void *context, uint64_t day, const rollup_t *rollup) {
    summer_t *self = context;
    TRY(add_deferred_days_before(self, day));
    return next_deferred_day(self) == day ? add_deferred_day(self, day, rollup)
                                          : add_day(self, day, rollup);
}

static share_list_t named_devices(const breakdown_t *numbered, arena_t *arena) {
    breakdown_t named = {0};
    for (size_t i = 0; i < numbered->names.count; i++) {
        device_t device = (device_t)big_endian_read(slice_head(numbered->names.items[i], 1));
        breakdown_add(&named, arena, slice_of(device == DEVICE_UNKNOWN ? "" : device_name(device)),
                      numbered->clicks.items[i]);
    }
    return breakdown_shares(&named, arena, SIZE_MAX);
}

static status_t check_request(const stats_request_t *request, problem_t *problem) {
    if (!click_link_is_valid(&request->link))
        return problem_set(problem, ST_BAD_REQUEST, "stats need a tenant and a valid link name");
    unsigned most = request->by_hour ? STATS_MAX_DAYS_BY_HOUR : STATS_MAX_DAYS;
    if (request->last_day >= CLICK_TIME_LIMIT_MS / DAY_MS ||
        request->first_day > request->last_day || request->last_day - request->first_day >= most)
        return problem_set(problem, ST_BAD_REQUEST, "these stats cover from 1 to %u days", most);
    return ST_OK;
}

static status_t sum_days(const click_counts_t *counts, const stats_request_t *request,
                         stats_t *stats) {
    const view_t *view = &counts->view;
    arena_t *arena = view->arena;
    uint64_t generation = counts->generation;
    *stats = (stats_t){0};
    summer_t summer = {.view = view,
                       .counts = counts,
                       .next_day = request->first_day,
                       .by_hour = request->by_hour,
                       .stats = stats};
    /* A link's total has its first and last day with clicks, which narrows the days to read. */
    click_total_t total = {.last_day = UINT64_MAX};
    if (request->link.code.len)
        TRY(allow_missing(VIEW_LOAD(view, FAMILY_DERIVED,
                                    total_key(arena, generation, &request->link, 0), click_total,
                                    &total)));
    TRY(days_visit(view, generation, &request->link, larger(request->first_day, total.first_day),
                   smaller(request->last_day, total.last_day), add_stored_day, &summer));
    TRY(add_deferred_days_before(&summer, request->last_day + 1));
    stats->countries = country_sums_finish(&summer.countries, arena);
    stats->devices = named_devices(&summer.devices, arena);
    stats->referrers = breakdown_shares(&summer.referrers, arena, ROLLUP_MAX_REFERRERS);
    return ST_OK;
}

status_t stats_read(deferred_t *deferred, const view_t *view, const stats_request_t *request,
                    stats_t *stats) {
    TRY(check_request(request, view->problem));
    click_link_t link = request->link;
    click_counts_t counts;
    status_t status = click_counts_open(
        &counts, deferred, view, &(deferred_query_t){.links = {&link, 1}, .wants_rollups = true});
    if (status == ST_OK)
        status = sum_days(&counts, request, stats);
    click_counts_close(&counts);
    return status;
}
