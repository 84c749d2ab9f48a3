#include "gateway/redirect/visit.h"

#include <arpa/inet.h>

#include "gateway/http/reply.h"
#include "gateway/redirect/pages.h"

typedef struct {
    gateway_t *gateway;
    request_t *request;
} visit_t;

static status_t fetch_target(void *context, const link_name_t *name, fetched_t *fetched) {
    const visit_t *visit = context;
    gateway_t *gateway = visit->gateway;
    arena_t *arena = &visit->request->arena;
    target_t target;
    exchange_t exchange = EXCHANGE(LINK_RESOLVE, name, &target);
    exchange.slot = code_slot(name->domain, name->code);
    /* The cap leaves workers free for cached links while a shard is slow. */
    status_t status = ++gateway->fetches > gateway->settings->max_fetches
                          ? ST_BUSY
                          : client_ask(gateway->client, arena, &exchange,
                                       gateway->settings->actor_timeout_ms, NULL);
    gateway->fetches--;
    fetched->index = exchange.position.index;
    if (status == ST_OK)
        fetched->value = ENCODE(arena, target, &target);
    return status;
}

static status_t find_target(visit_t *visit, const link_name_t *name, target_t *target) {
    arena_t *arena = &visit->request->arena;
    slice_t encoded;
    TRY(cache_get(visit->gateway->cache, arena, name, clock_steady_ms(), fetch_target, visit,
                  &encoded));
    return DECODE(arena, target, encoded, target) ? ST_OK : ST_CORRUPT;
}

static bool is_prefetch(const request_t *request) {
    static const char *const names[] = {"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        slice_t purpose = request_header(request, names[i]);
        if (slice_contains(purpose, SLICE("prefetch")) || slice_contains(purpose, SLICE("preview")))
            return true;
    }
    return false;
}

static void count_click(const visit_t *visit, const link_name_t *name, const target_t *target) {
    const request_t *request = visit->request;
    struct in_addr address = {0};
    inet_pton(AF_INET, request->peer.ptr, &address);
    click_visit_t click = {.tenant_id = target->tenant_id,
                           .domain = name->domain,
                           .code = target->code,
                           .address = slice_at(&address, sizeof address),
                           .user_agent = request_header(request, "User-Agent"),
                           .referrer = request_header(request, "Referer"),
                           .is_prefetch = is_prefetch(request),
                           .now_ms = request->now_ms};
    clicks_record(visit->gateway->clicks, &click);
}

void visit_serve(gateway_t *gateway, request_t *request) {
    visit_t visit = {gateway, request};
    link_name_t name = {0};
    target_t target;
    status_t status = code_from_request(&request->arena, slice_skip(request->path, 1), &name.code)
                          ? find_target(&visit, &name, &target)
                          : ST_NOT_FOUND;
    if (status != ST_OK) {
        reply_page(request, gateway->metrics,
                   status == ST_NOT_FOUND ? PAGE_NOT_FOUND : PAGE_UNAVAILABLE);
    } else if (target.behaviour.state != LINK_ACTIVE) {
        reply_page(request, gateway->metrics, PAGE_GONE);
    } else if (behaviour_is_expired(&target.behaviour, request->now_ms)) {
        reply_page(request, gateway->metrics, PAGE_EXPIRED);
    } else {
        metric_add(gateway->metrics, METRIC_VISITS_REDIRECTED, 1);
        if (!request->is_head)
            count_click(&visit, &name, &target);
        reply_header(request, "Location", target.behaviour.destination_url);
        reply_send(request, 302, NULL, (slice_t){0});
    }
}
