#include "gateway/redirect/lookup.h"

typedef struct {
    gateway_t *gateway;
    request_t *request;
    charge_t miss;
    bool has_fetched;
} lookup_t;

static status_t fetch_target(void *context, const link_name_t *name, fetched_t *fetched) {
    lookup_t *self = context;
    gateway_t *gateway = self->gateway;
    arena_t *arena = &self->request->arena;
    self->has_fetched = true;
    TRY(limits_check(gateway->limits, self->miss, &self->request->problem));
    target_t target;
    exchange_t exchange = EXCHANGE(LINK_RESOLVE, name, &target);
    exchange.slot = code_slot(name->domain, name->code);
    exchange.may_be_stale = true;
    /* The cap leaves workers free for cached links while a shard is slow. */
    status_t status = ++gateway->fetches > gateway->settings->max_fetches
                          ? ST_BUSY
                          : client_ask(gateway->client, arena, &exchange,
                                       gateway->settings->actor_timeout_ms, NULL);
    gateway->fetches--;
    behaviour_t *behaviour = &target.behaviour;
    if (status == ST_OK && behaviour->max_clicks && !behaviour->spent_at_ms &&
        click_caps_are_reached(gateway->click_caps, arena,
                               &(click_link_t){target.tenant_id, name->domain, target.code},
                               behaviour->max_clicks))
        behaviour->spent_at_ms = self->request->now_ms;
    fetched->index = exchange.position.index;
    /* The cache follows only this region's shards. */
    fetched->is_stale = exchange.is_stale || exchange.elsewhere;
    metric_add(gateway->metrics, METRIC_REGION_FORWARDS, exchange.elsewhere != 0);
    metric_add(gateway->metrics, METRIC_FOLLOWER_READS, exchange.is_stale);
    if (status == ST_OK)
        fetched->value = ENCODE(arena, target, &target);
    else if (status == ST_NOT_FOUND)
        limits_note(gateway->limits, self->miss);
    return status;
}

static status_t await_target(lookup_t *self, const link_name_t *name, slice_t *encoded) {
    enum { MAX_TRIES = 8 };
    TRY(gateway_begin_waiting(self->gateway, &self->request->problem));
    status_t status = ST_RATE_LIMITED;
    /* The fetch that we waited for may have been refused for its own visitor's sake. */
    for (int tries = 0; status == ST_RATE_LIMITED && !self->has_fetched && tries < MAX_TRIES;
         tries++)
        status = cache_get(self->gateway->cache, &self->request->arena, name, clock_steady_ms(),
                           fetch_target, self, encoded);
    gateway_end_waiting(self->gateway);
    return status;
}

status_t lookup_target(gateway_t *gateway, request_t *request, const origin_t *origin,
                       const link_name_t *name, target_t *target) {
    lookup_t self = {
        gateway, request, {LIMIT_ADDRESS_MISSES, address_limit_key(&origin->address)}, false};
    slice_t encoded;
    if (!cache_get_at_once(gateway->cache, &request->arena, name, clock_steady_ms(), &encoded))
        TRY(await_target(&self, name, &encoded));
    return DECODE(&request->arena, target, encoded, target) ? ST_OK : ST_CORRUPT;
}
