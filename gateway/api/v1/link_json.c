#include "gateway/api/v1/link_json.h"

#include <inttypes.h>

#include "gateway/api/fields.h"
#include "gateway/api/json_writer.h"
#include "gateway/api/v1/abuse_json.h"
#include "proto/model/accounts/api_key.h"
#include "proto/model/values/timestamp.h"
#include "proto/screening/takedowns.h"

static bool find_key_name(const operation_t *operation, slice_t key_id, slice_t *name) {
    api_key_t key = {.name = key_id};
    bool is_known =
        slice_is(key_id, ADMIN_KEY_ID) ||
        DIRECTORY_CACHE_GET(operation->service->directory_cache, operation->arena,
                            account_key(operation->arena, ACCOUNT_KEY, key_id), api_key, &key);
    *name = key.name;
    return is_known;
}

json_t *key_name_to_json(const operation_t *operation, slice_t key_id) {
    slice_t name;
    return find_key_name(operation, key_id, &name) ? json_of_text(name) : json_null();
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

static void add_time(json_writer_t members, arena_t *arena, const char *name, int64_t time_ms) {
    json_writer_add_optional_text(members, name,
                                  time_ms ? timestamp_format(arena, time_ms) : SLICE(""));
}

static void add_content(json_writer_t members, arena_t *arena, const link_t *link,
                        const char *state) {
    const behaviour_t *behaviour = &link->behaviour;
    json_t *tags = json_array(), *rules = json_array();
    for (size_t i = 0; i < link->tags.count; i++)
        json_array_append_new(tags, json_of_text(link->tags.items[i]));
    for (size_t i = 0; i < behaviour->rules.count; i++)
        json_array_append_new(rules, rule_to_json(&behaviour->rules.items[i]));
    json_writer_add_text(members, "long_url", behaviour->destination_url);
    json_writer_add_text(members, "state", slice_of(state));
    json_writer_add_optional_text(members, "title", link->title);
    json_writer_add(members, "tags", tags);
    add_time(members, arena, "expiry", behaviour->expires_at_ms);
    add_time(members, arena, "not_before", behaviour->not_before_ms);
    json_writer_add_optional_text(members, "expired_url", behaviour->expired_url);
    json_writer_add_count(members, "redirect_status",
                          (uint64_t)behaviour_redirect_status(behaviour));
    json_writer_add(members, "forward_query", json_boolean(behaviour->forward_query));
    json_writer_add(members, "has_password", json_boolean(behaviour->password_hash.len));
    json_writer_add(members, "max_clicks",
                    behaviour->max_clicks ? json_integer((json_int_t)behaviour->max_clicks)
                                          : json_null());
    json_writer_add(members, "rules", rules);
}

json_t *link_content_to_json(arena_t *arena, const link_t *link, int64_t now_ms) {
    json_t *json = json_object();
    add_content((json_writer_t){.tree = json}, arena, link,
                behaviour_state_name(&link->behaviour, now_ms));
    return json;
}

static json_t *health_to_json(arena_t *arena, const health_t *health) {
    if (!health->checked_at_ms)
        return json_null();
    return json_pack("{s:b, s:I, s:o, s:o}", "broken", health->is_broken, "failures",
                     (json_int_t)health->failures, "finding", json_of_text(health->finding),
                     "checked_at", json_of_time(arena, health->checked_at_ms));
}

static void add_creator(json_writer_t members, const operation_t *operation, slice_t key_id) {
    if (!key_id.len) {
        json_writer_add(members, "created_by", json_null());
        return;
    }
    json_writer_t creator = json_writer_open(members, "created_by");
    json_writer_add_text(creator, "key_id", key_id);
    slice_t name;
    if (find_key_name(operation, key_id, &name))
        json_writer_add_text(creator, "name", name);
    else
        json_writer_add(creator, "name", json_null());
    json_writer_close(creator);
}

static void add_link(json_writer_t members, const operation_t *operation, const link_t *link) {
    arena_t *arena = operation->arena;
    revocation_t revocation;
    bool is_revoked = takedown_of_link(operation->service->directory_cache, arena, link,
                                       operation->now_ms, &revocation);
    json_writer_add_text(members, "short_url", link_short_url(operation, &link->name));
    json_writer_add_text(members, "short_code", link->name.code);
    add_content(members, arena, link,
                is_revoked ? "revoked" : behaviour_state_name(&link->behaviour, operation->now_ms));
    json_writer_add(members, "revocation",
                    is_revoked ? revocation_cause_to_json(arena, &revocation) : json_null());
    json_writer_add(members, "health", health_to_json(arena, &link->health));
    json_writer_add_optional_text(members, "domain", link->name.domain);
    json_writer_add_text(members, "tenant_id", link->tenant_id);
    json_writer_add(members, "is_alias", json_boolean(link->is_alias));
    json_writer_add_count(members, "imported_clicks", link->imported_clicks);
    add_time(members, arena, "created_at", link->created_at_us / 1000);
    add_creator(members, operation, link->created_by);
    if (operation->caller.is_operator)
        json_writer_add_optional_text(members, "created_by_ip", link->created_by_ip);
}

json_t *link_to_json(const operation_t *operation, const link_t *link) {
    json_t *json = json_object();
    add_link((json_writer_t){.tree = json}, operation, link);
    return json;
}

void link_write_json(buffer_t *out, const operation_t *operation, const link_t *link) {
    enum { USUAL_BYTES = 1000 };
    buffer_reserve(out, USUAL_BYTES);
    buffer_add_byte(out, '{');
    add_link((json_writer_t){.text = out}, operation, link);
    buffer_add_byte(out, '}');
}

status_t reply_link(api_t *api, int status, const link_t *link) {
    buffer_t body = {0};
    link_write_json(&body, &api->operation, link);
    reply_header(api->request, "ETag", arena_printf(api->arena, "\"%" PRIu64 "\"", link->version));
    return reply_json_text(api->request, status, &body);
}
