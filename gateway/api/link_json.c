#include "gateway/api/link_json.h"

#include "gateway/api/fields.h"

static json_t *creator_to_json(const link_t *link) {
    if (!link->created_by.len)
        return json_null();
    return json_pack("{s:o, s:o}", "key_id", json_of_text(link->created_by), "name",
                     json_of_text(link->created_by));
}

json_t *link_to_json(const operation_t *operation, const link_t *link) {
    arena_t *arena = operation->arena;
    json_t *json = json_object();
    json_set(json, "short_url", json_of_text(link_short_url(operation, &link->name)));
    json_set(json, "short_code", json_of_text(link->name.code));
    json_set(json, "long_url", json_of_text(link->behaviour.destination_url));
    json_set(json, "domain", json_of_optional_text(link->name.domain));
    json_set(json, "tenant_id", json_of_text(link->tenant_id));
    json_set(json, "state", json_string(link_state_name(link, operation->now_ms)));
    json_set(json, "is_alias", json_boolean(link->is_alias));
    json_set(json, "expiry", json_of_time(arena, link->behaviour.expires_at_ms));
    json_set(json, "created_at", json_of_time(arena, link->created_at_us / 1000));
    json_set(json, "created_by", creator_to_json(link));
    return json;
}
