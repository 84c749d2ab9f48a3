#include "gateway/links/create.h"

#include <sodium.h>

#include "gateway/links/loops.h"
#include "proto/model/generated_code.h"

enum { MAX_GENERATED_TRIES = 512, MAX_SALTS = 64 };

static bool is_clash(status_t status) {
    return status == ST_ALIAS_TAKEN || status == ST_ALIAS_RETIRED;
}

static status_t insert(const operation_t *operation, const link_t *link) {
    return operation_ask_shard(operation, &link->name, &EXCHANGE(LINK_CREATE, link, NULL));
}

static status_t create_alias(const operation_t *operation, const link_t *link) {
    TRY(loops_check(operation, link));
    status_t status = insert(operation, link);
    return is_clash(status) ? problem_blame(operation->problem, "custom_alias", status) : status;
}

static status_t create_generated(const operation_t *operation, link_t *link) {
    gateway_t *gateway = operation->gateway;
    slot_set_t down = {0};
    for (int tries = 0; tries < MAX_GENERATED_TRIES; tries++) {
        TRY(id_pool_next_code(gateway->ids, operation->arena, gateway->settings->actor_timeout_ms,
                              &link->name.code, operation->problem));
        if (slot_set_has(&down, code_slot(link->name.domain, link->name.code)))
            continue;
        exchange_t exchange = EXCHANGE(LINK_CREATE, link, NULL);
        status_t status = operation_ask_shard(operation, &link->name, &exchange);
        if (is_clash(status))
            continue;
        /* Once it may have arrived, another code could make a second link. */
        const member_t *shard = cluster_slot_owner(&operation->cluster, exchange.slot);
        if (status != ST_UNAVAILABLE || exchange.maybe_applied || !shard)
            return status;
        slot_set_t its_slots = cluster_slots_of(&operation->cluster, shard->id);
        slot_set_add_all(&down, &its_slots);
        if (slot_set_count(&down) == SLOT_COUNT)
            return status;
    }
    return problem_set(operation->problem, ST_UNAVAILABLE,
                       "no reachable shard had a free code; try again shortly");
}

/* What makes two dedupe requests equal. Stored codes depend on these bytes, and since empty fields
 * are left out, new options do not change them. */
static slice_t essence_of(arena_t *arena, const link_t *link) {
    link_t essence = {.name.domain = link->name.domain,
                      .tenant_id = link->tenant_id,
                      .behaviour = link->behaviour};
    return ENCODE(arena, link, &essence);
}

static slice_t derived_code(const operation_t *operation, slice_t essence, uint8_t salt) {
    slice_t key = slice_head(operation->cluster.hash_key, crypto_generichash_KEYBYTES_MAX);
    crypto_generichash_state state;
    uint8_t hash[crypto_generichash_BYTES_MIN];
    crypto_generichash_init(&state, (const uint8_t *)key.ptr, key.len, sizeof hash);
    crypto_generichash_update(&state, &salt, 1);
    crypto_generichash_update(&state, (const uint8_t *)essence.ptr, essence.len);
    crypto_generichash_final(&state, hash, sizeof hash);
    return generated_code_of_hash(operation->arena, big_endian_read(slice_at(hash, 8)));
}

/* ST_ALIAS_TAKEN when something else holds the draft's code. */
static status_t find_or_insert(const operation_t *operation, draft_t *draft, slice_t essence) {
    link_request_t anyones = {.name = draft->link.name};
    link_t holder;
    exchange_t look = EXCHANGE(LINK_GET, &anyones, &holder);
    status_t status = operation_ask_shard(operation, &anyones.name, &look);
    if (status == ST_NOT_FOUND) {
        status = insert(operation, &draft->link);
        if (!is_clash(status))
            return status;
        /* An equal request got there first, most likely. */
        status = operation_ask_shard(operation, &anyones.name, &look);
    }
    TRY(status);
    if (!slice_equal(essence_of(operation->arena, &holder), essence))
        return ST_ALIAS_TAKEN;
    draft->link = holder;
    draft->existed = true;
    return ST_OK;
}

static status_t create_deduplicated(const operation_t *operation, draft_t *draft) {
    slice_t essence = essence_of(operation->arena, &draft->link);
    for (int salt = 0; salt < MAX_SALTS; salt++) {
        draft->link.name.code = derived_code(operation, essence, (uint8_t)salt);
        status_t status = code_is_reserved(draft->link.name.code)
                              ? ST_ALIAS_TAKEN
                              : find_or_insert(operation, draft, essence);
        if (status != ST_ALIAS_TAKEN)
            return status;
    }
    return problem_set(
        operation->problem, ST_NO_FREE_CODE,
        "%d equal links were made and then changed or deleted; send this one without dedupe",
        MAX_SALTS);
}

status_t link_create(const operation_t *operation, draft_t *draft) {
    link_t *link = &draft->link;
    link->tenant_id = operation->caller.tenant_id;
    link->created_by = operation->caller.key_id;
    link->created_by_ip = operation->caller.address;
    link->created_at_us = clock_wall_us();
    link->version = 1;
    if (link->is_alias)
        return create_alias(operation, link);
    return draft->dedupe ? create_deduplicated(operation, draft)
                         : create_generated(operation, link);
}
