#include "gateway/api/link_json.h"

#include <inttypes.h>

#include "gateway/abuse/takedowns.h"
#include "gateway/api/abuse_json.h"
#include "gateway/api/fields.h"
#include "proto/model/api_key.h"

json_t *key_name_to_json(const operation_t *operation, slice_t key_id) {
    api_key_t key;
    if (slice_is(key_id, ADMIN_KEY_ID))
        return json_of_text(key_id);
    bool is_known = MIRROR_GET(operation->gateway->mirror, operation->arena,
                               account_key(operation->arena, ACCOUNT_KEY, key_id), api_key, &key);
    return is_known ? json_of_text(key.name) : json_null();
}

static json_t *condition_to_json(const condition_t *condition) {
    return json_pack("{s:o, s:o}", "match_kind", json_of_text(condition->match_kind), "match_value",
                     json_of_text(condition->match_value));
}

static json_t *rule_to_json(const rule_t *rule) {
    json_t *json =
        rule->conditions.count ? condition_to_json(&rule->conditions.items[0]) : json_object();
    json_set(json, "destination_url", json_of_text(rule->destination_url));
    json_set(json, "priority", json_integer(rule->priority));
    if (rule->conditions.count > 1) {
        json_t *others = json_array();
        for (size_t i = 1; i < rule->conditions.count; i++)
            json_array_append_new(others, condition_to_json(&rule->conditions.items[i]));
        json_set(json, "and", others);
    }
    return json;
}

static void add_content(json_t *json, arena_t *arena, const link_t *link, int64_t now_ms) {
    const behaviour_t *behaviour = &link->behaviour;
    json_t *tags = json_array(), *rules = json_array();
    for (size_t i = 0; i < link->tags.count; i++)
        json_array_append_new(tags, json_of_text(link->tags.items[i]));
    for (size_t i = 0; i < behaviour->rules.count; i++)
        json_array_append_new(rules, rule_to_json(&behaviour->rules.items[i]));
    json_set(json, "long_url", json_of_text(behaviour->destination_url));
    json_set(json, "state", json_string(behaviour_state_name(behaviour, now_ms)));
    json_set(json, "title", json_of_optional_text(link->title));
    json_set(json, "tags", tags);
    json_set(json, "expiry", json_of_time(arena, behaviour->expires_at_ms));
    json_set(json, "not_before", json_of_time(arena, behaviour->not_before_ms));
    json_set(json, "expired_url", json_of_optional_text(behaviour->expired_url));
    json_set(json, "redirect_status", json_integer(behaviour_redirect_status(behaviour)));
    json_set(json, "forward_query", json_boolean(behaviour->forward_query));
    json_set(json, "has_password", json_boolean(behaviour->password_hash.len));
    json_set(json, "max_clicks",
             behaviour->max_clicks ? json_integer((json_int_t)behaviour->max_clicks) : json_null());
    json_set(json, "rules", rules);
}

json_t *link_content_to_json(arena_t *arena, const link_t *link, int64_t now_ms) {
    json_t *json = json_object();
    add_content(json, arena, link, now_ms);
    return json;
}

static json_t *health_to_json(arena_t *arena, const health_t *health) {
    if (!health->checked_at_ms)
        return json_null();
    return json_pack("{s:b, s:I, s:o, s:o}", "broken", health->is_broken, "failures",
                     (json_int_t)health->failures, "finding", json_of_text(health->finding),
                     "checked_at", json_of_time(arena, health->checked_at_ms));
}

json_t *link_to_json(const operation_t *operation, const link_t *link) {
    json_t *json = json_object();
    json_set(json, "short_url", json_of_text(link_short_url(operation, &link->name)));
    json_set(json, "short_code", json_of_text(link->name.code));
    add_content(json, operation->arena, link, operation->now_ms);
    revocation_t revocation;
    bool is_revoked = takedown_of_link(operation->gateway->mirror, operation->arena, link,
                                       operation->now_ms, &revocation);
    if (is_revoked)
        json_set(json, "state", json_string("revoked"));
    json_set(json, "revocation",
             is_revoked ? revocation_cause_to_json(operation->arena, &revocation) : json_null());
    json_set(json, "health", health_to_json(operation->arena, &link->health));
    json_set(json, "domain", json_of_optional_text(link->name.domain));
    json_set(json, "tenant_id", json_of_text(link->tenant_id));
    json_set(json, "is_alias", json_boolean(link->is_alias));
    json_set(json, "imported_clicks", json_integer((json_int_t)link->imported_clicks));
    json_set(json, "created_at", json_of_time(operation->arena, link->created_at_us / 1000));
    json_set(json, "created_by",
             link->created_by.len
                 ? json_pack("{s:o, s:o}", "key_id", json_of_text(link->created_by), "name",
                             key_name_to_json(operation, link->created_by))
                 : json_null());
    if (operation->caller.is_operator)
        json_set(json, "created_by_ip", json_of_optional_text(link->created_by_ip));
    return json;
}

status_t reply_link(api_t *api, int status, const link_t *link) {
    reply_header(api->request, "ETag", arena_printf(api->arena, "\"%" PRIu64 "\"", link->version));
    return reply_json(api->request, status, link_to_json(&api->operation, link));
}
