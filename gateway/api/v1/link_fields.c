#include "gateway/api/v1/link_fields.h"

#include "gateway/api/fields.h"
#include "proto/model/url/url.h"

static status_t read_url(const operation_t *operation, const char *field, slice_t typed,
                         slice_t *url) {
    url_policy_t policy = {operation->caller.is_guest,
                           slice_of(operation->service->settings->app_schemes)};
    return problem_blame(operation->problem, field,
                         url_normalise(operation->arena, typed, &policy, url, operation->problem));
}

status_t field_destination(const operation_t *operation, json_t *object, const char *field,
                           slice_t *url) {
    if (!json_object_get(object, field))
        return ST_OK;
    TRY(field_text(object, field, url, operation->problem));
    return url->len ? read_url(operation, field, *url, url) : ST_OK;
}

static status_t read_required_url(const operation_t *operation, json_t *object, const char *field,
                                  slice_t *url) {
    if (url->len && !json_object_get(object, field))
        return ST_OK;
    slice_t typed = {0};
    TRY(field_text(object, field, &typed, operation->problem));
    if (!typed.ptr)
        return field_refuse(operation->problem, field,
                            "is required: the address that visitors are sent to");
    return read_url(operation, field, typed, url);
}

static status_t read_tags(const operation_t *operation, json_t *object, text_list_t *tags) {
    if (!json_object_get(object, "tags"))
        return ST_OK;
    text_list_t typed = {0};
    TRY(field_texts(object, "tags", TAGS_MAX, operation->arena, &typed, operation->problem));
    *tags = (text_list_t){0};
    for (size_t i = 0; i < typed.count; i++) {
        slice_t tag = slice_trim(typed.items[i]);
        size_t seen = 0;
        while (seen < tags->count && !slice_equal(tags->items[seen], tag))
            seen++;
        if (seen == tags->count)
            LIST_ADD(operation->arena, *tags) = tag;
    }
    return ST_OK;
}

static status_t read_condition(const operation_t *operation, json_t *object, const char *known,
                               rule_t *rule) {
    if (!json_is_object(object))
        return problem_set(operation->problem, ST_INVALID_FIELD,
                           "each rule and condition must be an object");
    TRY(fields_check_known(object, known, operation->arena, operation->problem));
    condition_t condition = {0};
    TRY(field_text(object, "match_kind", &condition.match_kind, operation->problem));
    const json_t *value = json_object_get(object, "match_value");
    if (json_is_number(value)) /* a split's percentage */
        condition.match_value = arena_printf(operation->arena, "%g", json_number_value(value));
    else
        TRY(field_text(object, "match_value", &condition.match_value, operation->problem));
    TRY(condition_normalise(operation->arena, &condition, operation->problem));
    LIST_ADD(operation->arena, rule->conditions) = condition;
    return ST_OK;
}

static status_t read_rule(const operation_t *operation, json_t *object, rule_t *rule) {
    TRY(read_condition(operation, object, "match_kind match_value destination_url priority and",
                       rule));
    json_t *others = NULL;
    TRY(field_array(object, "and", RULE_MAX_CONDITIONS - 1, &others, operation->problem));
    for (size_t i = 0; i < json_array_size(others); i++)
        TRY(read_condition(operation, json_array_get(others, i), "match_kind match_value", rule));
    TRY(field_integer(object, "priority", INT32_MIN, INT32_MAX, &rule->priority,
                      operation->problem));
    return read_required_url(operation, object, "destination_url", &rule->destination_url);
}

status_t link_read_rules(const operation_t *operation, json_t *object, rule_list_t *rules) {
    problem_t *problem = operation->problem;
    if (!json_object_get(object, "rules"))
        return ST_OK;
    json_t *array = NULL;
    TRY(field_array(object, "rules", RULES_MAX, &array, problem));
    *rules = (rule_list_t){ARENA_ARRAY(operation->arena, rule_t, json_array_size(array)),
                           json_array_size(array)};
    for (size_t i = 0; i < rules->count; i++)
        if (read_rule(operation, json_array_get(array, i), &rules->items[i]) != ST_OK)
            return problem_blame(
                problem, "rules",
                problem_set(problem, problem->status, "rules[%zu]: %s", i, problem->detail));
    return ST_OK;
}

static status_t read_times(const operation_t *operation, json_t *object, behaviour_t *behaviour) {
    int64_t earlier_expiry_ms = behaviour->expires_at_ms;
    TRY(field_time(object, "not_before", DATE_MEANS_START, &behaviour->not_before_ms,
                   operation->problem));
    TRY(field_time(object, "expiry", DATE_MEANS_END, &behaviour->expires_at_ms,
                   operation->problem));
    if (behaviour->expires_at_ms == earlier_expiry_ms || !behaviour->expires_at_ms ||
        behaviour->expires_at_ms > operation->now_ms)
        return ST_OK;
    return problem_blame(
        operation->problem, "expiry",
        problem_set(operation->problem, ST_INVALID_TIME,
                    "the expiry %s is already in the past; give a time in the future",
                    timestamp_format(operation->arena, behaviour->expires_at_ms).ptr));
}

static status_t read_redirect_status(json_t *object, behaviour_t *behaviour, problem_t *problem) {
    int64_t status = (int64_t)behaviour->redirect_status;
    if (field_integer(object, "redirect_status", 301, 308, &status, problem) != ST_OK)
        return field_refuse(problem, "redirect_status", "must be 301, 302, 307 or 308");
    behaviour->redirect_status = status == 302 ? 0 : (uint64_t)status;
    return ST_OK;
}

static status_t read_max_clicks(json_t *object, behaviour_t *behaviour, problem_t *problem) {
    int64_t max_clicks = (int64_t)behaviour->max_clicks;
    TRY(field_integer(object, "max_clicks", 1, JSON_SAFE_INTEGER, &max_clicks, problem));
    if (!max_clicks || (uint64_t)max_clicks > behaviour->max_clicks)
        behaviour->spent_at_ms = 0;
    behaviour->max_clicks = (uint64_t)max_clicks;
    return ST_OK;
}

static status_t read_password_text(json_t *object, slice_t *password, problem_t *problem) {
    TRY(field_text(object, "password", password, problem));
    return label_check("password", *password, PASSWORD_MAX_BYTES, problem);
}

status_t link_read_fields(const operation_t *operation, json_t *object, link_t *link) {
    behaviour_t *behaviour = &link->behaviour;
    problem_t *problem = operation->problem;
    TRY(read_required_url(operation, object, "long_url", &behaviour->destination_url));
    TRY(field_destination(operation, object, "expired_url", &behaviour->expired_url));
    TRY(read_times(operation, object, behaviour));
    TRY(read_max_clicks(object, behaviour, problem));
    TRY(read_redirect_status(object, behaviour, problem));
    TRY(field_flag(object, "forward_query", &behaviour->forward_query, problem));
    TRY(read_password_text(object, &(slice_t){0}, problem));
    TRY(link_read_rules(operation, object, &behaviour->rules));
    TRY(field_text(object, "title", &link->title, problem));
    TRY(read_tags(operation, object, &link->tags));
    return link_check_content(link, problem);
}

status_t link_read_password(const operation_t *operation, json_t *object, link_t *link) {
    if (!json_object_get(object, "password"))
        return ST_OK;
    slice_t password = {0};
    TRY(read_password_text(object, &password, operation->problem));
    link->behaviour.password_hash = SLICE("");
    if (!password.len)
        return ST_OK;
    return password_hash(operation->service->passwords, operation->arena, password,
                         &link->behaviour.password_hash, operation->problem);
}
