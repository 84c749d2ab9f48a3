#include "gateway/service/operation.h"

#include <sodium.h>

#include "gateway/service/abuse/screening.h"
#include "gateway/service/await_replication.h"
#include "gateway/service/links/cycles.h"
#include "proto/model/links/audit.h"
#include "proto/model/url/percent.h"
#include "proto/model/url/url.h"
#include "proto/screening/takedowns.h"

operation_t operation_of_system(const service_t *service, arena_t *arena, problem_t *problem) {
    return (operation_t){service, arena, problem, clock_wall_ms(),
                         .caller = {.is_operator = true, .key_id = SLICE(ACTOR_SYSTEM)}};
}

slice_t caller_reach(const caller_t *self) {
    return self->is_operator && !self->names_tenant ? SLICE("") : self->tenant.tenant_id;
}

author_t operation_author(const operation_t *self) {
    return (author_t){self->caller.key_id, clock_wall_us()};
}

void operation_catch_up(const operation_t *self) {
    directory_cache_catch_up(self->service->directory_cache, self->arena);
}

static void ask(const operation_t *self, exchange_t *exchange) {
    client_ask(self->service->client, self->arena, exchange,
               self->service->settings->actor_timeout_ms, NULL);
}

static status_t report(const operation_t *self, const exchange_t *exchange) {
    return exchanges_first_failure(exchange, 1, self->problem);
}

status_t operation_ask(const operation_t *self, exchange_t *exchange) {
    ask(self, exchange);
    if (exchange->elsewhere)
        await_replicated_accounts(self, exchange);
    else if (message_of(exchange->type)->role == ROLE_DIRECTORY)
        directory_cache_await(self->service->directory_cache, exchange->position);
    return report(self, exchange);
}

void operation_conclude(const operation_t *self, const link_name_t *name, exchange_t *exchange) {
    if (exchange->elsewhere)
        await_replicated_link(self, name, exchange);
    if (message_of(exchange->type)->queue == QUEUE_WRITE &&
        (exchange->problem.status == ST_OK || exchange->maybe_applied))
        cache_invalidate(self->service->cache, name, UINT64_MAX);
    if (exchange->maybe_applied)
        problem_set(&exchange->problem, exchange->problem.status,
                    "%s. The change may or may not have been made", exchange->problem.detail);
}

status_t operation_ask_shard(const operation_t *self, const link_name_t *name,
                             exchange_t *exchange) {
    exchange->slot = code_slot(name->domain, name->code);
    ask(self, exchange);
    operation_conclude(self, name, exchange);
    return report(self, exchange);
}

slice_t operation_hash(const operation_t *self, uint64_t salt, slice_t bytes, size_t len) {
    slice_t key = slice_head(self->cluster.hash_key, crypto_generichash_KEYBYTES_MAX);
    char prefix[sizeof salt];
    big_endian_write(prefix, salt, sizeof prefix);
    crypto_generichash_state state;
    uint8_t *hash = arena_alloc(self->arena, len);
    crypto_generichash_init(&state, (const uint8_t *)key.ptr, key.len, len);
    crypto_generichash_update(&state, (const uint8_t *)prefix, sizeof prefix);
    crypto_generichash_update(&state, (const uint8_t *)bytes.ptr, bytes.len);
    crypto_generichash_final(&state, hash, len);
    return slice_at(hash, len);
}

status_t operation_name_domain(const operation_t *self, slice_t typed, slice_t *domain) {
    url_parts_t base = {0};
    *domain = SLICE("");
    if (!typed.len)
        return ST_OK;
    url_split(self->arena, service_base_url(self->service, &self->cluster), &base);
    if (slice_equal(domain_from_host(self->arena, typed), base.host))
        return ST_OK;
    TRY(domain_from_typed(self->arena, typed, domain, self->problem));
    if (slice_equal(*domain, base.host)) /* in Unicode, or with spaces around it */
        *domain = SLICE("");
    return ST_OK;
}

bool operation_owns_domain(const operation_t *self, slice_t name) {
    domain_t domain;
    DIRECTORY_CACHE_GET(self->service->directory_cache, self->arena,
                        account_key(self->arena, ACCOUNT_HOST, name), domain, &domain);
    return slice_equal(domain.tenant_id, self->caller.tenant.tenant_id);
}

status_t operation_check_domain(const operation_t *self, slice_t domain) {
    if (!domain.len || operation_owns_domain(self, domain))
        return ST_OK;
    operation_catch_up(self);
    if (operation_owns_domain(self, domain))
        return ST_OK;
    domain_t claim;
    if (DIRECTORY_CACHE_GET(self->service->directory_cache, self->arena,
                            account_claim_key(self->arena, self->caller.tenant.tenant_id, domain),
                            domain, &claim))
        problem_set(
            self->problem, ST_DOMAIN_UNVERIFIED,
            "%.*s is not verified yet; set its TXT record and POST /api/v1/domains/%.*s/verify",
            SLICE_ARG(domain), SLICE_ARG(domain));
    else
        problem_set(self->problem, ST_NOT_FOUND,
                    "this tenant has no domain %.*s; add it with POST /api/v1/domains",
                    SLICE_ARG(domain));
    return problem_blame(self->problem, "domain", self->problem->status);
}

/* Asking for codes that are not there is limited, so that a key cannot be used to scan. */
static status_t ask_for_link(const operation_t *self, const link_name_t *name,
                             exchange_t *exchange) {
    charge_t miss = {LIMIT_KEY_MISSES, self->caller.is_operator ? SLICE("") : self->caller.key_id};
    TRY(limits_check(self->service->limits, miss, self->problem));
    status_t status = operation_ask_shard(self, name, exchange);
    if (status == ST_NOT_FOUND)
        limits_note(self->service->limits, miss);
    return status;
}

status_t link_find(const operation_t *self, const link_name_t *name, link_t *link) {
    link_request_t request = {.name = *name, .tenant_id = caller_reach(&self->caller)};
    return ask_for_link(self, name, &EXCHANGE(LINK_GET, &request, link));
}

status_t link_find_to_change(const operation_t *self, const link_name_t *name, link_t *link) {
    link_request_t request = {*name, caller_reach(&self->caller), .is_for_decider = true};
    return ask_for_link(self, name, &EXCHANGE(LINK_GET, &request, link));
}

const char *link_state_name(const operation_t *self, const link_t *link, revocation_t *revocation) {
    return takedown_of_link(self->service->directory_cache, self->arena, link, self->now_ms,
                            revocation)
               ? "revoked"
               : behaviour_state_name(&link->behaviour, self->now_ms);
}

status_t link_check_not_revoked(const operation_t *self, const link_t *link) {
    revocation_t revocation;
    if (!takedown_of_link(self->service->directory_cache, self->arena, link, self->now_ms,
                          &revocation))
        return ST_OK;
    return problem_set(self->problem, ST_REVOKED,
                       "the link \"%.*s\" was revoked (%.*s), and only the operator can lift that",
                       SLICE_ARG(link->name.code), SLICE_ARG(revocation.reason));
}

static status_t screen_edit(const operation_t *self, const link_t *before, const link_t *link,
                            screening_t *screening) {
    if (!slice_equal(ENCODE(self->arena, behaviour, &before->behaviour),
                     ENCODE(self->arena, behaviour, &link->behaviour)))
        TRY(link_check_not_revoked(self, before));
    status_t status = screening_check(self, &before->behaviour, link, screening);
    if (status == ST_BLOCKED)
        screening_audit(self, (decision_list_t){&screening->block, 1});
    return status;
}

status_t link_update(const operation_t *self, const link_t *before, link_t *link) {
    if (slice_equal(ENCODE(self->arena, link, before), ENCODE(self->arena, link, link)))
        return ST_OK;
    screening_t screening;
    TRY(screen_edit(self, before, link, &screening));
    TRY(cycles_check_edit(self, before, link));
    behaviour_t *behaviour = &link->behaviour;
    click_link_t clicked = {link->tenant_id, link->name.domain, link->name.code};
    if (behaviour->max_clicks && !behaviour->spent_at_ms &&
        click_caps_are_reached(self->service->click_caps, self->arena, &clicked,
                               behaviour->max_clicks))
        behaviour->spent_at_ms = self->now_ms;
    link->last_edit = operation_author(self);
    TRY(operation_ask_shard(self, &link->name, &EXCHANGE(LINK_UPDATE, link, NULL)));
    link->version++;
    if (!slice_equal(behaviour->destination_url, before->behaviour.destination_url))
        link->health = (health_t){0};
    screening_follow_up(self, link, &screening);
    return ST_OK;
}

status_t link_delete(const operation_t *self, const link_name_t *name, uint64_t version) {
    link_request_t request = {*name, caller_reach(&self->caller), operation_author(self),
                              .version = version};
    return ask_for_link(self, name, &EXCHANGE(LINK_DELETE, &request, NULL));
}

slice_t link_short_url(const operation_t *self, const link_name_t *name) {
    slice_t base_url = service_base_url(self->service, &self->cluster);
    slice_t path = percent_encode(self->arena, name->code, "/");
    if (!name->domain.len)
        return arena_printf(self->arena, "%.*s/%.*s", SLICE_ARG(base_url), SLICE_ARG(path));
    slice_t scheme = slice_cut(&base_url, ':');
    return arena_printf(self->arena, "%.*s://%.*s/%.*s", SLICE_ARG(scheme), SLICE_ARG(name->domain),
                        SLICE_ARG(path));
}
