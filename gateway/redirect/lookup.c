#include "gateway/redirect/lookup.h"

enum {
    /* A visit that a lane gives up on starts afresh with its worker. */
    QUICK_TIMEOUT_MS = 50,
    /* So that a slow shard is not asked everything twice. */
    QUICK_REST_MS = 1000,
};

typedef struct {
    gateway_t *gateway;
    request_t *request;
    charge_t miss;
    bool has_fetched;
} lookup_t;

struct quick_lookup {
    lookup_t lookup;
    flight_t *flight;
    attempt_t *attempt;
    exchange_t exchange;
    target_t target;
};

static lookup_t lookup_of(gateway_t *gateway, request_t *request, const origin_t *origin) {
    return (lookup_t){
        gateway, request, {LIMIT_ADDRESS_MISSES, address_limit_key(&origin->address)}, false};
}

exchange_t lookup_question(const link_name_t *name, target_t *target) {
    exchange_t exchange = EXCHANGE(LINK_RESOLVE, name, target);
    exchange.slot = code_slot(name->domain, name->code);
    exchange.may_be_stale = true;
    return exchange;
}

bool lookup_may_be_spent(const target_t *target) {
    return target->behaviour.max_clicks && !target->behaviour.spent_at_ms;
}

fetched_t lookup_answer(arena_t *arena, const exchange_t *exchange) {
    /* The cache follows only this region's shards. */
    fetched_t fetched = {.index = exchange->position.index,
                         .is_stale = exchange->is_stale || exchange->elsewhere};
    if (exchange->problem.status == ST_OK)
        fetched.value = ENCODE(arena, target, (target_t *)exchange->reply);
    return fetched;
}

static void note_answer(const lookup_t *self, const exchange_t *exchange, fetched_t *fetched) {
    gateway_t *gateway = self->gateway;
    *fetched = lookup_answer(&self->request->arena, exchange);
    metric_add(gateway->metrics, METRIC_REGION_FORWARDS, exchange->elsewhere != 0);
    metric_add(gateway->metrics, METRIC_FOLLOWER_READS, exchange->is_stale);
    if (exchange->problem.status == ST_NOT_FOUND)
        limits_note(gateway->limits, self->miss);
}

static status_t fetch_target(void *context, const link_name_t *name, fetched_t *fetched) {
    lookup_t *self = context;
    gateway_t *gateway = self->gateway;
    arena_t *arena = &self->request->arena;
    self->has_fetched = true;
    TRY(limits_check(gateway->limits, self->miss, &self->request->problem));
    target_t target;
    exchange_t exchange = lookup_question(name, &target);
    /* The cap leaves workers free for cached links while a shard is slow. */
    status_t status = ++gateway->fetches > gateway->settings->max_fetches
                          ? ST_BUSY
                          : client_ask(gateway->client, arena, &exchange,
                                       gateway->settings->actor_timeout_ms, NULL);
    gateway->fetches--;
    behaviour_t *behaviour = &target.behaviour;
    if (status == ST_OK && lookup_may_be_spent(&target) &&
        click_caps_are_reached(gateway->click_caps, arena,
                               &(click_link_t){target.tenant_id, name->domain, target.code},
                               behaviour->max_clicks))
        behaviour->spent_at_ms = self->request->now_ms;
    if (status != ST_BUSY)
        note_answer(self, &exchange, fetched);
    return status;
}

static status_t await_target(lookup_t *self, const link_name_t *name, slice_t *encoded) {
    enum { MAX_TRIES = 8 };
    TRY(gateway_begin_waiting(self->gateway, &self->request->problem));
    status_t status = ST_RATE_LIMITED;
    /* The fetch that we waited for may have been refused for its own visitor's sake, or given
     * up by a lane. */
    for (int tries = 0; (status == ST_RATE_LIMITED || status == ST_CHANGED) && !self->has_fetched &&
                        tries < MAX_TRIES;
         tries++)
        status = cache_get(self->gateway->cache, &self->request->arena, name, clock_steady_ms(),
                           fetch_target, self, encoded);
    gateway_end_waiting(self->gateway);
    return status;
}

status_t lookup_target(gateway_t *gateway, request_t *request, const origin_t *origin,
                       const link_name_t *name, target_t *target) {
    lookup_t self = lookup_of(gateway, request, origin);
    slice_t encoded;
    if (!cache_get_at_once(gateway->cache, &request->arena, name, clock_steady_ms(), &encoded))
        TRY(await_target(&self, name, &encoded));
    return DECODE(&request->arena, target, encoded, target) ? ST_OK : ST_CORRUPT;
}

static void give_up(quick_lookup_t *self) {
    cache_end_fetch(self->lookup.gateway->cache, self->flight, ST_CHANGED, &(fetched_t){0});
}

static bool send_question(quick_lookup_t *self, const link_name_t *name, outbox_t *outbox) {
    gateway_t *gateway = self->lookup.gateway;
    request_t *request = self->lookup.request;
    self->flight = cache_begin_fetch(gateway->cache, &request->arena, name, clock_steady_ms());
    if (!self->flight)
        return false;
    self->exchange = lookup_question(name, &self->target);
    self->attempt = client_begin_try(gateway->client, &request->arena, &self->exchange,
                                     QUICK_TIMEOUT_MS, outbox, &request->letter);
    if (!self->attempt)
        give_up(self);
    return self->attempt;
}

quick_lookup_t *lookup_begin(gateway_t *gateway, request_t *request, const origin_t *origin,
                             const link_name_t *name, outbox_t *outbox) {
    quick_lookup_t *self = arena_alloc(&request->arena, sizeof *self);
    self->lookup = lookup_of(gateway, request, origin);
    if (clock_steady_ms() < gateway->lanes_fetch_from_ms ||
        limits_wait_ms(gateway->limits, self->lookup.miss))
        return NULL;
    if (++gateway->fetches <= gateway->settings->max_fetches && send_question(self, name, outbox))
        return self;
    gateway->fetches--;
    return NULL;
}

status_t lookup_end(quick_lookup_t *self, target_t *target) {
    gateway_t *gateway = self->lookup.gateway;
    status_t status = client_end_try(gateway->client, &self->lookup.request->arena, self->attempt);
    gateway->fetches--;
    if (status == ST_TIMEOUT)
        gateway->lanes_fetch_from_ms = clock_steady_ms() + QUICK_REST_MS;
    /* Whether a link has used up its clicks is a further question, for analytics. */
    if (status == ST_OK ? lookup_may_be_spent(&self->target) : status != ST_NOT_FOUND) {
        give_up(self);
        return ST_CHANGED;
    }
    fetched_t fetched = {0};
    note_answer(&self->lookup, &self->exchange, &fetched);
    cache_end_fetch(gateway->cache, self->flight, status, &fetched);
    *target = self->target;
    return status;
}
