#include "gateway/service/links/clicks_left.h"

#include "gateway/state/limits/click_claims.h"
#include "proto/model/cluster/version.h"

static void set_left(const operation_t *operation, counted_link_t *counted,
                     const allowance_t *allowance) {
    behaviour_t *behaviour = &counted->link.behaviour;
    counted->knows_clicks_left = true;
    counted->clicks_left = allowance_left(allowance, behaviour->max_clicks, operation->now_ms);
    if (!counted->clicks_left)
        behaviour->spent_at_ms = operation->now_ms;
}

/* A link whose allowance is being looked up. */
typedef struct {
    counted_link_t *counted;
    allowance_t allowance;
} lookup_t;

typedef struct {
    lookup_t *items;
    size_t count;
} lookups_t;

/* For links whose shard is not counting. They get what it would start from. */
static status_t count_by_totals(const operation_t *operation, lookups_t lookups,
                                int64_t timeout_ms) {
    counted_links_t copies = {0};
    for (size_t i = 0; i < lookups.count; i++)
        LIST_ADD(operation->arena, copies) = *lookups.items[i].counted;
    TRY(links_count_clicks(operation, copies, timeout_ms));
    for (size_t i = 0; i < lookups.count; i++) {
        const link_t *link = &copies.items[i].link;
        uint64_t human_clicks = copies.items[i].clicks - link->imported_clicks;
        allowance_start_counting(&lookups.items[i].allowance,
                                 link->spent_before_import + human_clicks);
        set_left(operation, lookups.items[i].counted, &lookups.items[i].allowance);
    }
    return ST_OK;
}

status_t links_count_left(const operation_t *operation, counted_links_t links, int64_t timeout_ms) {
    arena_t *arena = operation->arena;
    client_t *client = operation->service->client;
    lookups_t lookups = {0}, uncounted = {0};
    for (counted_link_t *each = links.items; each < links.items + links.count; each++) {
        const behaviour_t *behaviour = &each->link.behaviour;
        each->clicks_left = 0;
        each->knows_clicks_left = behaviour->max_clicks && behaviour->spent_at_ms;
        if (behaviour->max_clicks && !behaviour->spent_at_ms)
            LIST_ADD(arena, lookups) = (lookup_t){.counted = each};
    }
    if (!lookups.count)
        return ST_OK;
    if (client_minimum_program(client) < DEPLOYMENT_V2)
        return count_by_totals(operation, lookups, timeout_ms);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, lookups.count);
    for (size_t i = 0; i < lookups.count; i++) {
        const link_name_t *name = &lookups.items[i].counted->link.name;
        exchanges[i] = EXCHANGE(ALLOWANCE_GET, name, &lookups.items[i].allowance);
        exchanges[i].slot = code_slot(name->domain, name->code);
    }
    client_ask_all(client, arena, exchanges, lookups.count, timeout_ms);
    for (size_t i = 0; i < lookups.count; i++) {
        if (exchanges[i].problem.status != ST_OK)
            continue;
        if (lookups.items[i].allowance.is_counting)
            set_left(operation, lookups.items[i].counted, &lookups.items[i].allowance);
        else
            LIST_ADD(arena, uncounted) = lookups.items[i];
    }
    TRY(count_by_totals(operation, uncounted, timeout_ms));
    return exchanges_first_failure(exchanges, lookups.count, operation->problem);
}

counted_link_t link_with_clicks_left(const operation_t *operation, const link_t *link) {
    counted_link_t counted = {.link = *link};
    if (!link->behaviour.max_clicks)
        return counted;
    operation_t quiet = *operation;
    quiet.problem = &(problem_t){0};
    links_count_left(&quiet, (counted_links_t){&counted, 1},
                     operation->service->settings->actor_timeout_ms);
    return counted;
}

static bool has_new_limit(const link_t *before, const link_t *link) {
    return link->behaviour.max_clicks && link->behaviour.max_clicks != before->behaviour.max_clicks;
}

status_t link_prepare_limit(const operation_t *operation, const link_t *before, link_t *link) {
    if (!has_new_limit(before, link))
        return ST_OK;
    counted_link_t counted = link_with_clicks_left(operation, link);
    link->behaviour.spent_at_ms = counted.link.behaviour.spent_at_ms;
    /* Otherwise the edit would succeed, and leave a working link answering 503. */
    if (counted.knows_clicks_left || before->behaviour.max_clicks)
        return ST_OK;
    return field_fail(
        operation->problem, ST_UNAVAILABLE, "max_clicks",
        "max_clicks includes the link's clicks so far, and analytics, which has them, "
        "does not answer; try again shortly, or disable the link meanwhile");
}

/* If this fails, the link's next visitor starts the count. */
void link_start_counting(const operation_t *operation, const link_t *before, const link_t *link) {
    const service_t *service = operation->service;
    target_t target = link_target(link);
    if (has_new_limit(before, link))
        click_claim_send(service->client, operation->arena, &target,
                         (click_claim_t){.name = link->name}, service->settings->actor_timeout_ms,
                         &(click_grant_t){0});
}
