#include "gateway/service/operation.h"

#include <sodium.h>

#include "gateway/service/await_replication.h"

author_t operation_author(const operation_t *self) {
    return (author_t){self->caller.key_id, clock_wall_us()};
}

url_policy_t operation_url_policy(const operation_t *self) {
    return (url_policy_t){self->caller.is_guest, slice_of(self->service->settings->app_schemes)};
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

bool operation_should_retry(const operation_t *self, retry_t *retry, status_t *status) {
    /* Each round lets at least one editor through, and there are only so many workers. */
    enum { MAX_TRIES = 200 };
    if (*status != ST_CHANGED)
        return false;
    if (!retry->tries++)
        retry->until_ms = clock_steady_ms() + 2 * self->service->settings->actor_timeout_ms;
    if (retry->tries < MAX_TRIES && clock_steady_ms() < retry->until_ms)
        return true;
    *status = problem_set(self->problem, ST_BUSY,
                          "too many others are changing this at once; try again shortly");
    return false;
}
