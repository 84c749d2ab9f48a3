/* /api/v1/tenants and /api/v1/me */
#include "gateway/api/routes.h"
#include "gateway/api/v1/account_json.h"
#include "gateway/api/v1/link_json.h"
#include "gateway/api/v1/paging.h"
#include "gateway/clicks/totals.h"
#include "gateway/formats/json/fields.h"
#include "proto/base/random.h"
#include "proto/model/values/text.h"

#define TENANT_CONTENT_FIELDS "name plan link_quota redirect_quota suspended"

enum { TENANT_ID_LENGTH = 12 };

static status_t read_quota(json_t *object, const char *field, quota_t *quota, problem_t *problem) {
    const json_t *value = json_object_get(object, field);
    int64_t limit = 0;
    TRY(field_integer(object, field, 0, JSON_SAFE_INTEGER, &limit, problem));
    if (value)
        *quota = (quota_t){!json_is_null(value), (uint64_t)limit};
    return ST_OK;
}

static status_t store(api_t *api, json_t *object, tenant_t tenant, int status) {
    TRY(field_text(object, "name", &tenant.name, api->problem));
    TRY(field_text(object, "plan", &tenant.plan, api->problem));
    TRY(read_quota(object, "link_quota", &tenant.link_quota, api->problem));
    TRY(read_quota(object, "redirect_quota", &tenant.redirect_quota, api->problem));
    TRY(field_flag(object, "suspended", &tenant.is_suspended, api->problem));
    if (!slice_trim(tenant.name).len)
        return field_refuse(api->problem, "name", "is required");
    TRY(tenant_check(&tenant, api->problem));
    tenant_write_t write = {tenant, operation_author(&api->operation)};
    if (json_object_size(object))
        TRY(operation_ask(&api->operation, &EXCHANGE(TENANT_PUT, &write, &tenant)));
    return reply_json(api->request, status, tenant_to_json(api->arena, &tenant));
}

status_t route_create_tenant(api_t *api) {
    TRY(api_read_object(api, TENANT_CONTENT_FIELDS));
    return store(
        api, api->body,
        (tenant_t){.tenant_id = text_lower(api->arena, random_token(api->arena, TENANT_ID_LENGTH))},
        201);
}

static status_t find_tenant(api_t *api, tenant_t *tenant) {
    directory_cache_t *directory_cache = api->operation.service->directory_cache;
    directory_cache_catch_up(directory_cache, api->arena);
    if (DIRECTORY_CACHE_GET(directory_cache, api->arena,
                            account_key(api->arena, ACCOUNT_TENANT, api->argument), tenant, tenant))
        return ST_OK;
    return problem_set(api->problem, ST_NOT_FOUND, "there is no such tenant");
}

status_t route_get_tenant(api_t *api) {
    tenant_t tenant;
    TRY(find_tenant(api, &tenant));
    return reply_json(api->request, 200, tenant_to_json(api->arena, &tenant));
}

static status_t edit_tenant(api_t *api) {
    tenant_t tenant;
    TRY(find_tenant(api, &tenant));
    TRY(api_find_changes(api, tenant_to_json(api->arena, &tenant), TENANT_CONTENT_FIELDS));
    return store(api, api->changes, tenant, 200);
}

status_t route_edit_tenant(api_t *api) {
    TRY(api_read_object(api, NULL));
    return api_retry_while_changed(api, edit_tenant);
}

static slice_t sort_key_of(const operation_t *operation, arena_t *scratch, slice_t record) {
    (void)operation;
    tenant_t tenant;
    return DECODE(scratch, tenant, record, &tenant)
               ? page_sort_key(scratch, tenant.created_at_us, tenant.tenant_id)
               : SLICE("");
}

static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {
    tenant_t tenant;
    return DECODE(operation->arena, tenant, row->record, &tenant)
               ? tenant_to_json(operation->arena, &tenant)
               : NULL;
}

status_t route_list_tenants(api_t *api) {
    return paging_reply_from_mirror(
        api, &(mirrored_list_t){"tenants",
                                {account_key(api->arena, ACCOUNT_TENANT, SLICE(""))},
                                sort_key_of,
                                row_to_json});
}

status_t route_me(api_t *api) {
    const operation_t *operation = &api->operation;
    const caller_t *caller = &operation->caller;
    link_count_t count;
    bool is_counted = quotas_count_links(operation->service->quotas, api->arena,
                                         caller->tenant.tenant_id, &count, api->problem) == ST_OK;
    json_t *json = tenant_to_json(api->arena, &caller->tenant);
    json_set(json, "key_id", json_of_text(caller->key_id));
    json_set(json, "key_name", key_name_to_json(operation, caller->key_id));
    json_set(json, "base_url",
             json_of_text(service_base_url(operation->service, &operation->cluster)));
    json_set(json, "is_operator", json_boolean(caller->is_operator));
    json_set(json, "scopes", scopes_to_json(api->arena, caller->scopes));
    json_set(json, "links_used", is_counted ? json_of_count(count.links) : json_null());
    click_link_t tenant = {.tenant_id = caller->tenant.tenant_id};
    click_total_t *month;
    is_counted =
        click_totals_ask(operation->service->client, api->arena, (click_link_list_t){&tenant, 1},
                         operation->service->settings->actor_timeout_ms, &month) == ST_OK;
    json_set(json, "redirects_used", is_counted ? json_of_count(month->human_clicks) : json_null());
    return reply_json(api->request, 200, json);
}
