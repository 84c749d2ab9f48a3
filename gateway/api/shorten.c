/* POST /api/v1/shorten */
#include "gateway/api/auth.h"
#include "gateway/api/fields.h"
#include "gateway/api/link_json.h"
#include "gateway/links/create.h"
#include "proto/model/url.h"

#define KNOWN_FIELDS "long_url expiry custom_alias dedupe tenant_id"

/* Forms send every field, so one that is empty asks for nothing. */
static bool asks_for_something(const json_t *value) {
    return !json_is_null(value) && !json_is_false(value) &&
           !(json_is_string(value) && !json_string_length(value)) &&
           !(json_is_array(value) && !json_array_size(value));
}

static status_t check_guest_fields(api_t *api) {
    for (void *at = json_object_iter(api->body); at; at = json_object_iter_next(api->body, at)) {
        const char *field = json_object_iter_key(at);
        if (strcmp(field, "long_url") != 0 && strcmp(field, "expiry") != 0 &&
            asks_for_something(json_object_iter_value(at)))
            return problem_blame(api->problem, field,
                                 auth_require_key(api, "guests may send only long_url and expiry"));
    }
    return ST_OK;
}

static status_t read_behaviour(api_t *api, behaviour_t *behaviour) {
    const operation_t *operation = &api->operation;
    slice_t typed = {0};
    TRY(field_text(api->body, "long_url", &typed, api->problem));
    if (!typed.ptr)
        return field_refuse(api->problem, "long_url", "is required: the address to shorten");
    url_policy_t policy = {operation->caller.is_guest,
                           slice_of(operation->gateway->settings->app_schemes)};
    TRY(problem_blame(
        api->problem, "long_url",
        url_normalise(api->arena, typed, &policy, &behaviour->destination_url, api->problem)));
    TRY(field_time(api->body, "expiry", DATE_MEANS_END, &behaviour->expires_at_ms, api->problem));
    if (behaviour_is_expired(behaviour, operation->now_ms))
        return problem_blame(
            api->problem, "expiry",
            problem_set(api->problem, ST_INVALID_TIME,
                        "the expiry %s is already in the past; give a time in the future",
                        timestamp_format(api->arena, behaviour->expires_at_ms).ptr));
    return ST_OK;
}

static status_t read_draft(api_t *api, draft_t *draft) {
    TRY(api_read_object(api));
    TRY(fields_check_known(api->body, KNOWN_FIELDS, api->arena, api->problem));
    if (api->operation.caller.is_guest)
        TRY(check_guest_fields(api));
    slice_t tenant_id = {0}, alias = {0};
    TRY(field_text(api->body, "tenant_id", &tenant_id, api->problem));
    TRY(auth_act_in(api, tenant_id));
    TRY(read_behaviour(api, &draft->link.behaviour));
    TRY(field_flag(api->body, "dedupe", &draft->dedupe, api->problem));
    TRY(field_text(api->body, "custom_alias", &alias, api->problem));
    draft->link.is_alias = alias.len > 0;
    if (!draft->link.is_alias)
        return ST_OK;
    if (draft->dedupe)
        return field_refuse(api->problem, "dedupe", "cannot be combined with custom_alias");
    return problem_blame(api->problem, "custom_alias",
                         code_from_alias(api->arena, alias, &draft->link.name.code, api->problem));
}

static metric_t outcome_of(status_t status, const draft_t *draft) {
    if (status == ST_OK)
        return draft->existed ? METRIC_CREATES_EXISTING : METRIC_CREATES_DONE;
    return status_http(status) < 500 ? METRIC_CREATES_REFUSED : METRIC_CREATES_FAILED;
}

status_t route_shorten(api_t *api) {
    draft_t draft = {0};
    status_t status = read_draft(api, &draft);
    if (status == ST_OK)
        status = link_create(&api->operation, &draft);
    metric_add(api->operation.gateway->metrics, outcome_of(status, &draft), 1);
    TRY(status);
    return reply_json(api->request, draft.existed ? 200 : 201,
                      link_to_json(&api->operation, &draft.link));
}
