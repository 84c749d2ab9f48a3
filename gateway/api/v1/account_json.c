#include "gateway/api/v1/account_json.h"

#include "gateway/formats/json/fields.h"
#include "proto/base/clock.h"

static json_t *quota_to_json(quota_t quota) {
    return quota.is_set ? json_of_count(quota.limit) : json_null();
}

json_t *tenant_to_json(arena_t *arena, const tenant_t *tenant) {
    json_t *json = json_object();
    json_set(json, "tenant_id", json_of_text(tenant->tenant_id));
    json_set(json, "name", json_of_text(tenant->name));
    json_set(json, "plan", json_of_optional_text(tenant->plan));
    json_set(json, "link_quota", quota_to_json(tenant->link_quota));
    json_set(json, "redirect_quota", quota_to_json(tenant->redirect_quota));
    json_set(json, "suspended", json_boolean(tenant->is_suspended));
    json_set(json, "created_at", json_of_time(arena, tenant->created_at_us / 1000));
    return json;
}

json_t *scopes_to_json(arena_t *arena, uint64_t scopes) {
    json_t *json = json_array();
    for (slice_t names = scope_names(arena, scopes, " "); names.len;)
        json_array_append_new(json, json_of_text(slice_cut(&names, ' ')));
    return json;
}

json_t *key_to_json(arena_t *arena, const api_key_t *key) {
    json_t *json = json_object();
    json_set(json, "key_id", json_of_text(key->key_id));
    json_set(json, "tenant_id", json_of_text(key->tenant_id));
    json_set(json, "name", json_of_text(key->name));
    json_set(json, "scopes", scopes_to_json(arena, key->scopes));
    json_set(json, "created_at", json_of_time(arena, key->created_at_us / 1000));
    json_set(json, "revoked_at", json_of_time(arena, key->revoked_at_ms));
    return json;
}

slice_t domain_proof_name(arena_t *arena, const domain_t *domain) {
    return arena_printf(arena, "_shortwire.%.*s", SLICE_ARG(domain->domain));
}

slice_t domain_proof_value(arena_t *arena, const domain_t *domain) {
    return arena_printf(arena, "shortwire-verify=%.*s", SLICE_ARG(domain->token));
}

static const char *cert_state_name(const certificate_t *certificate) {
    static const char *const names[] = {"unknown", "pending", "active", "failed"};
    if (certificate->expires_at_ms && certificate->expires_at_ms <= clock_wall_ms())
        return "expired";
    return names[certificate->state < COUNT_OF(names) ? certificate->state : CERT_UNKNOWN];
}

json_t *domain_to_json(arena_t *arena, const domain_t *domain) {
    json_t *json = json_object();
    json_set(json, "domain", json_of_text(domain->domain));
    json_set(json, "tenant_id", json_of_text(domain->tenant_id));
    json_set(json, "verified", json_boolean(domain->verified_at_ms));
    json_set(json, "verified_at", json_of_time(arena, domain->verified_at_ms));
    json_set(json, "verification",
             json_pack("{s:s, s:o, s:o}", "type", "TXT", "name",
                       json_of_text(domain_proof_name(arena, domain)), "value",
                       json_of_text(domain_proof_value(arena, domain))));
    json_set(json, "cert_state", json_string(cert_state_name(&domain->certificate)));
    json_set(json, "cert_expires_at", json_of_time(arena, domain->certificate.expires_at_ms));
    json_set(json, "cert_error", json_of_optional_text(domain->certificate.error));
    json_set(json, "root_url", json_of_optional_text(domain->root_url));
    json_set(json, "not_found_url", json_of_optional_text(domain->not_found_url));
    json_set(json, "created_at", json_of_time(arena, domain->created_at_us / 1000));
    return json;
}
