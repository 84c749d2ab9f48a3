#include "gateway/api/v1/link_fields.h"

#include "gateway/formats/json/fields.h"
#include "gateway/formats/json/link_json.h"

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

status_t link_read_rules(const operation_t *operation, json_t *object, rule_list_t *rules) {
    url_policy_t policy = {operation->caller.is_guest,
                           slice_of(operation->service->settings->app_schemes)};
    if (!json_object_get(object, "rules"))
        return ST_OK;
    TRY(rules_from_json(json_object_get(object, "rules"), operation->arena, rules,
                        operation->problem));
    return rules_normalise(operation->arena, &policy, rules, operation->problem);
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
