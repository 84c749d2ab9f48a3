/* /api/v1/keys */
#include "gateway/api/auth.h"
#include "gateway/api/v1/account_json.h"
#include "gateway/api/v1/paging.h"
#include "gateway/formats/json/fields.h"
#include "proto/model/accounts/api_key.h"

static status_t read_scopes(api_t *api, uint64_t *scopes) {
    enum { MAX_NAMES = 64 };
    uint64_t own = api->operation.caller.scopes;
    text_list_t names = {0};
    TRY(field_texts(api->body, "scopes", MAX_NAMES, api->arena, &names, api->problem));
    *scopes = json_is_array(json_object_get(api->body, "scopes")) ? 0 : SCOPES_DEFAULT;
    for (size_t i = 0; i < names.count; i++) {
        if (!scope_of(names.items[i]))
            return field_refuse(api->problem, "scopes",
                                "has the unknown scope \"%.*s\"; the known ones are %s",
                                SLICE_ARG(slice_head(names.items[i], 40)),
                                scope_names(api->arena, SCOPES_ALL, ", ").ptr);
        *scopes |= scope_of(names.items[i]);
    }
    if (*scopes & ~own)
        return problem_blame(
            api->problem, "scopes",
            problem_set(
                api->problem, ST_SCOPE,
                "a key cannot give more than it has, and this one lacks %s; name fewer scopes",
                scope_names(api->arena, *scopes & ~own, ", ").ptr));
    return ST_OK;
}

status_t route_create_key(api_t *api) {
    TRY(api_read_object(api, "name scopes tenant_id"));
    TRY(auth_act_in_named_tenant(api));
    slice_t secret = api_key_generate(api->arena);
    key_write_t write = {.key = {.key_id = api_key_id_of(secret),
                                 .tenant_id = api->operation.caller.tenant.tenant_id,
                                 .secret_hash = api_key_hash(api->arena, secret)},
                         .author = operation_author(&api->operation)};
    TRY(field_text(api->body, "name", &write.key.name, api->problem));
    TRY(read_scopes(api, &write.key.scopes));
    TRY(api_key_check(&write.key, api->problem));
    api_key_t key;
    TRY(operation_ask(&api->operation, &EXCHANGE(KEY_CREATE, &write, &key)));
    json_t *json = key_to_json(api->arena, &key);
    json_set(json, "key", json_of_text(secret));
    return reply_json(api->request, 201, json);
}

status_t route_revoke_key(api_t *api) {
    key_write_t write = {
        .key = {.key_id = api->argument, .tenant_id = caller_reach(&api->operation.caller)},
        .author = operation_author(&api->operation)};
    TRY(operation_ask(&api->operation, &EXCHANGE(KEY_REVOKE, &write, NULL)));
    return reply_no_content(api->request);
}

static slice_t sort_key_of(const operation_t *operation, arena_t *scratch, slice_t record) {
    api_key_t key;
    bool is_own = DECODE(scratch, api_key, record, &key) &&
                  slice_equal(key.tenant_id, operation->caller.tenant.tenant_id);
    return is_own ? page_sort_key(scratch, key.created_at_us, key.key_id) : SLICE("");
}

static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {
    api_key_t key;
    return DECODE(operation->arena, api_key, row->record, &key)
               ? key_to_json(operation->arena, &key)
               : NULL;
}

status_t route_list_keys(api_t *api) {
    return paging_reply_from_mirror(
        api,
        &(mirrored_list_t){
            "keys", {account_key(api->arena, ACCOUNT_KEY, SLICE(""))}, sort_key_of, row_to_json});
}
