/* The routes about the service itself. */
#include <inttypes.h>

#include "gateway/api/parameters.h"
#include "gateway/api/routes.h"
#include "gateway/service/accounts/hosts.h"
#include "proto/base/embedded.h"

extern const embedded_files_t api_files;

enum { SCRAPE_TIMEOUT_MS = 500 };

static status_t reply_text(api_t *api, slice_t text) {
    reply_send(api->request, 200, "text/plain; charset=utf-8", text);
    return ST_OK;
}

status_t route_health(api_t *api) {
    return reply_text(api, SLICE("ok\n"));
}

status_t route_readiness(api_t *api) {
    const service_t *service = api->operation.service;
    if (readiness_is_ready(service->readiness))
        return reply_text(api, SLICE("ready\n"));
    const char *why = readiness_is_draining(service->readiness) ? "is shutting down"
                      : !api->operation.cluster.version         ? "is waiting for the directory"
                      : !region_has_own_share(api->operation.cluster.region_ownership)
                          ? "is in a region that is still filling itself from home"
                      : !id_pool_has_leased(service->ids) ? "is waiting for the allocator"
                                                          : "is waiting for the shards";
    return problem_set(api->problem, ST_UNAVAILABLE, "this gateway %s", why);
}

/* This is public, because anyone could learn as much by visiting the domain. */
status_t route_ask_certificate(api_t *api) {
    const service_t *service = api->operation.service;
    if (!directory_cache_is_loaded(service->directory_cache))
        return problem_set(api->problem, ST_UNAVAILABLE,
                           "this gateway is waiting for the directory");
    TRY(parameter_check_single(api, "domain"));
    if (host_is_served(service, api->arena, request_parameter(api->request, "domain")))
        return reply_text(api, SLICE("ok\n"));
    return problem_set(api->problem, ST_NOT_FOUND,
                       "that is neither the default domain nor a verified one");
}

/* Crawlers may follow short links: that is how a link's page gets its credit. */
status_t route_robots(api_t *api) {
    return reply_text(api, SLICE("User-agent: *\nDisallow: /api/\nDisallow: /-/\n"));
}

status_t route_favicon(api_t *api) {
    reply_header(api->request, "Cache-Control", SLICE("public, max-age=86400"));
    return reply_no_content(api->request);
}

status_t route_openapi(api_t *api) {
    reply_send(api->request, 200, "application/json",
               embedded_find(&api_files, SLICE("openapi.json")));
    return ST_OK;
}

status_t route_metrics(api_t *api) {
    const service_t *service = api->operation.service;
    member_list_t members = api->operation.cluster.members;
    metric_source_t *sources = ARENA_ARRAY(api->arena, metric_source_t, members.count + 1);
    exchange_t *exchanges = ARENA_ARRAY(api->arena, exchange_t, members.count);
    for (size_t i = 0; i < members.count; i++) {
        exchanges[i] = EXCHANGE(METRICS, NULL, &sources[i].report);
        exchanges[i].member = members.items[i].id;
        sources[i].labels = arena_printf(api->arena, "role=\"%s\",member=\"%016" PRIx64 "\"",
                                         role_name(members.items[i].role), members.items[i].id);
    }
    client_ask_all(service->client, api->arena, exchanges, members.count, SCRAPE_TIMEOUT_MS);
    for (size_t i = 0; i < members.count; i++)
        if (exchanges[i].problem.status != ST_OK)
            sources[i].report = metrics_report_down(api->arena);
    metric_set(service->metrics, METRIC_MEMORY_RESIDENT, (int64_t)memory_resident_bytes());
    sources[members.count].report = metrics_report(service->metrics, api->arena);

    buffer_t text = {0};
    metrics_render(&text, sources, members.count + 1);
    reply_send(api->request, 200, "text/plain; version=0.0.4; charset=utf-8", buffer_slice(&text));
    buffer_free(&text);
    return ST_OK;
}
