/* /api/v1/rules/preview */
#include "gateway/api/routes.h"
#include "gateway/formats/json/link_json.h"
#include "gateway/service/links/content.h"
#include "proto/model/clicks/visitor_headers.h"

/* A trait is written like the value of a condition on it. */
static status_t read_trait(api_t *api, json_t *object, const char *kind, slice_t *value) {
    condition_t condition = {.match_kind = slice_of(kind)};
    TRY(field_text(object, kind, &condition.match_value, api->problem));
    if (condition.match_value.len)
        TRY(problem_blame(api->problem, kind,
                          condition_normalise(api->arena, &condition, api->problem)));
    *value = condition.match_value;
    return ST_OK;
}

static status_t read_visitor(api_t *api, json_t *object, visitor_t *visitor, agent_t *agent) {
    slice_t device = {0}, os = {0}, host = {0};
    if (!json_is_object(object))
        return field_refuse(api->problem, "visitor", "must be an object");
    TRY(fields_check_known(object, "country device os language referrer_host query time",
                           api->arena, api->problem));
    TRY(read_trait(api, object, "country", &visitor->country));
    TRY(read_trait(api, object, "device", &device));
    TRY(read_trait(api, object, "os", &os));
    TRY(read_trait(api, object, "language", &visitor->accept_language));
    TRY(read_trait(api, object, "referrer_host", &host));
    TRY(field_text(object, "query", &visitor->query, api->problem));
    TRY(label_check("query", visitor->query, CONDITION_VALUE_MAX_BYTES, api->problem));
    TRY(field_time(object, "time", DATE_MEANS_START, &visitor->now_ms, api->problem));
    for (device_t each = DEVICE_UNKNOWN; each <= DEVICE_TABLET; each++)
        agent->device = slice_is(device, device_name(each)) ? each : agent->device;
    for (os_t each = OS_UNKNOWN; each <= OS_LINUX; each++)
        agent->os = slice_is(os, os_name(each)) ? each : agent->os;
    if (host.len)
        visitor->referrer = arena_printf(api->arena, "https://%.*s/", SLICE_ARG(host));
    visitor->query = slice_skip(visitor->query, slice_starts_with(visitor->query, SLICE("?")));
    visitor->now_ms = visitor->now_ms ? visitor->now_ms : api->operation.now_ms;
    return ST_OK;
}

status_t route_preview_rules(api_t *api) {
    link_t link = {0};
    agent_t agent = {0};
    visitor_t visitor = {.agent = &agent};
    TRY(api_read_object(api, "long_url rules visitor"));
    link_patch_t patch = {0};
    TRY(link_patch_from_json(api->body, api->arena, &patch, api->problem));
    TRY(link_apply_patch(&api->operation, &patch, &link));
    TRY(read_visitor(api, json_object_get(api->body, "visitor"), &visitor, &agent));
    const rule_list_t *rules = &link.behaviour.rules;
    unsigned buckets[RULES_MAX + 1];
    rules_weigh(api->arena, rules, visitor, buckets);
    json_t *outcomes = json_array();
    for (size_t i = 0; i <= rules->count; i++) {
        bool is_rule = i < rules->count;
        if (buckets[i])
            json_array_append_new(
                outcomes, json_pack("{s:o, s:o, s:f}", "rule",
                                    is_rule ? json_of_count(i) : json_null(), "destination_url",
                                    json_of_text(is_rule ? rules->items[i].destination_url
                                                         : link.behaviour.destination_url),
                                    "percent", 100.0 * buckets[i] / SPLIT_BUCKETS));
    }
    return reply_json(api->request, 200, json_pack("{s:o}", "outcomes", outcomes));
}
