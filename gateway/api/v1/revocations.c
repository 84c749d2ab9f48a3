/* /api/v1/revocations */
#include "gateway/api/routes.h"
#include "gateway/api/v1/paging.h"
#include "gateway/api/v1/records.h"
#include "gateway/service/abuse/revoke.h"
#include "gateway/service/links/links.h"
#include "proto/model/url/percent.h"

json_t *revocation_cause_to_json(arena_t *arena, const revocation_t *revocation) {
    json_t *json = json_object();
    json_set(json, "reason", json_of_text(revocation->reason));
    json_set(json, "source", json_of_text(revocation->source));
    json_set(json, "effective_at", json_of_time(arena, revocation->effective_at_ms));
    json_set(json, "host", json_of_optional_text(revocation->host));
    return json;
}

static json_t *revocation_to_json(const operation_t *operation, const revocation_t *revocation) {
    arena_t *arena = operation->arena;
    json_t *json = revocation_cause_to_json(arena, revocation);
    json_set(json, "revocation_id", json_of_id(arena, revocation->id));
    json_set(json, "domain", json_of_optional_text(revocation->name.domain));
    json_set(json, "code",
             json_of_optional_text(revocation->stored_code.len ? revocation->stored_code
                                                               : revocation->name.code));
    json_set(json, "tenant_id", json_of_optional_text(revocation->tenant_id));
    json_set(json, "created_at", json_of_time(arena, revocation->change.at_us / 1000));
    json_set(json, "actor", json_of_text(revocation->change.actor));
    json_set(json, "expires_from_set_at", json_of_time(arena, revocation->expires_from_set_at_ms));
    return json;
}

status_t route_revoke(api_t *api) {
    revocation_t revocation = {0};
    typed_link_t link;
    TRY(api_read_object(api, "short_url domain code host reason source effective_at"));
    TRY(field_text(api->body, "reason", &revocation.reason, api->problem));
    TRY(field_text(api->body, "source", &revocation.source, api->problem));
    TRY(field_time(api->body, "effective_at", DATE_MEANS_START, &revocation.effective_at_ms,
                   api->problem));
    TRY(field_text(api->body, "host", &revocation.host, api->problem));
    TRY(api_link_in_body(api, &link));
    if (revocation.host.len && (link.text.len || link.domain.len))
        return field_refuse(api->problem, "host",
                            "cannot be combined with short_url, code or domain");
    if (link.text.len)
        TRY(link_name_parse(&api->operation, &link, &revocation.name));
    TRY(revocation_create(&api->operation, api_idempotency_key(api), &revocation));
    return reply_json(api->request, 201, revocation_to_json(&api->operation, &revocation));
}

status_t route_lift_revocation(api_t *api) {
    revocation_t revocation = {0};
    TRY(api_link_name(api, &revocation.name));
    TRY(revocation_lift(&api->operation, &revocation));
    return reply_no_content(api->request);
}

status_t route_lift_host(api_t *api) {
    revocation_t revocation = {.host = percent_decode(api->arena, api_argument(api, "host"))};
    TRY(revocation_lift(&api->operation, &revocation));
    return reply_no_content(api->request);
}

DEFINE_ROW_TO_JSON(revocation, revocation_to_json)

status_t route_list_revocations(api_t *api) {
    return paging_serve(api, "revocations", revocations_list, row_to_json);
}
