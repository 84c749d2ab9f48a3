/* POST /api/v1/shorten and /api/v1/shorten/bulk */
#include "gateway/api/v1/shorten.h"

#include "gateway/api/auth.h"
#include "gateway/api/v1/link_fields.h"
#include "gateway/api/v1/link_json.h"
#include "gateway/formats/json/fields.h"
#include "gateway/formats/json/writer.h"
#include "gateway/service/links/idempotency.h"

#define KNOWN_FIELDS LINK_CONTENT_FIELDS " custom_alias dedupe domain tenant_id"

enum { BULK_MAX_LINKS = 1000, PLAIN_MAX_BYTES = 8 * 1024 };

/* Hashing a password takes long, and an escape could spell that field's name. */
bool shorten_body_is_plain(slice_t body) {
    return body.len <= PLAIN_MAX_BYTES && !slice_contains(body, SLICE("\"password\"")) &&
           !slice_contains(body, SLICE("\\u006")) && !slice_contains(body, SLICE("\\u007"));
}

/* Forms send every field, so one that is empty asks for nothing. */
static bool asks_for_something(const json_t *value) {
    return value && !json_is_null(value) && !json_is_false(value) &&
           !(json_is_string(value) && !json_string_length(value)) &&
           !(json_is_array(value) && !json_array_size(value));
}

static status_t check_guest_fields(api_t *api) {
    const char *reason = "guests may send only long_url and expiry";
    for (void *at = json_object_iter(api->body); at; at = json_object_iter_next(api->body, at)) {
        const char *field = json_object_iter_key(at);
        if (strcmp(field, "long_url") != 0 && strcmp(field, "expiry") != 0 &&
            asks_for_something(json_object_iter_value(at)))
            return problem_blame(api->problem, field, auth_require_key(api, reason));
    }
    return request_parameter(api->request, "domain").len
               ? problem_blame(api->problem, "domain", auth_require_key(api, reason))
               : ST_OK;
}

static status_t read_draft(const operation_t *operation, json_t *object, slice_t domain,
                           draft_t *draft) {
    problem_t *problem = operation->problem;
    link_t *link = &draft->link;
    if (!json_is_object(object))
        return problem_set(problem, ST_INVALID_FIELD,
                           "each of the links must be an object, such as {\"long_url\": "
                           "\"https://example.com/\"}");
    TRY(fields_check_known(object, KNOWN_FIELDS, operation->arena, problem));
    slice_t alias = {0}, tenant_id = {0};
    TRY(field_text(object, "tenant_id", &tenant_id, problem));
    if (tenant_id.len && !slice_equal(tenant_id, operation->caller.tenant.tenant_id))
        return field_refuse(problem, "tenant_id",
                            "must be the request's own; name it beside \"links\" or in the query");
    TRY(link_read_fields(operation, object, link));
    TRY(field_text(object, "domain", &domain, problem));
    TRY(operation_name_domain(operation, domain, &link->name.domain));
    TRY(operation_check_domain(operation, link->name.domain));
    TRY(field_flag(object, "dedupe", &draft->dedupe, problem));
    TRY(field_text(object, "custom_alias", &alias, problem));
    if (draft->dedupe && (alias.len || asks_for_something(json_object_get(object, "password"))))
        return field_refuse(problem, "dedupe", "cannot be combined with custom_alias or password");
    link->is_alias = alias.len > 0;
    return link->is_alias
               ? problem_blame(problem, "custom_alias",
                               code_from_alias(operation->arena, alias, &link->name.code, problem))
               : ST_OK;
}

static status_t mark_drafts(api_t *api, draft_t *drafts, size_t count) {
    slice_t key = request_header(api->request, "Idempotency-Key");
    if (!key.ptr)
        return ST_OK;
    /* A client may write the same request with other spacing or order. */
    char *body = json_dumps(api->body, JSON_COMPACT | JSON_SORT_KEYS);
    slice_t request =
        arena_printf(api->arena, "%.*s %s", SLICE_ARG(request_parameter(api->request, "domain")),
                     body ? body : "");
    free(body);
    return idempotency_mark(&api->operation, key, request, drafts, count);
}

/* Fails only for what concerns the whole request; each draft has its own outcome. */
static status_t create_all(api_t *api, json_t *const *objects, draft_t *drafts, size_t count) {
    operation_t each = api->operation;
    slice_t domain = request_parameter(api->request, "domain");
    size_t valid = 0;
    for (size_t i = 0; i < count; i++) {
        each.problem = &drafts[i].problem;
        drafts[i].problem.status = read_draft(&each, objects[i], domain, &drafts[i]);
        valid += drafts[i].problem.status == ST_OK;
    }
    if (!valid)
        return ST_OK;
    TRY(links_allow(&api->operation, valid));
    TRY(mark_drafts(api, drafts, count));
    for (size_t i = 0; i < count; i++) {
        each.problem = &drafts[i].problem;
        if (drafts[i].problem.status == ST_OK)
            link_read_password(&each, objects[i], &drafts[i].link);
    }
    links_create(&api->operation, drafts, count);
    return ST_OK;
}

static status_t count_outcome(const api_t *api, status_t status, bool is_duplicate) {
    metric_t outcome = status == ST_OK
                           ? (is_duplicate ? METRIC_CREATES_EXISTING : METRIC_CREATES_DONE)
                       : status_http(status) < 500 ? METRIC_CREATES_REFUSED
                                                   : METRIC_CREATES_FAILED;
    metric_add(api->operation.service->metrics, outcome, 1);
    return status;
}

static status_t create_one(api_t *api, draft_t *draft) {
    TRY(create_all(api, &api->body, draft, 1));
    *api->problem = draft->problem;
    return draft->problem.status;
}

status_t api_shorten(api_t *api, draft_t *draft) {
    status_t status = create_one(api, draft);
    return count_outcome(api, status, draft->is_duplicate);
}

static status_t read_request(api_t *api) {
    TRY(api_read_object(api, KNOWN_FIELDS));
    if (api->operation.caller.is_guest)
        TRY(check_guest_fields(api));
    return auth_act_in_named_tenant(api);
}

status_t route_shorten(api_t *api) {
    draft_t draft = {0};
    status_t status = read_request(api);
    TRY(status == ST_OK ? api_shorten(api, &draft) : count_outcome(api, status, false));
    return reply_link(api, draft.is_duplicate ? 200 : 201, &draft.link);
}

status_t route_shorten_bulk(api_t *api) {
    TRY(api_read_large_object(api, "links tenant_id", BULK_MAX_BYTES));
    TRY(auth_act_in_named_tenant(api));
    json_t *links = json_object_get(api->body, "links");
    TRY(array_check(links, "links", BULK_MAX_LINKS, api->problem));
    if (!json_is_array(links))
        return field_refuse(api->problem, "links", "is required: an array of links to make");
    size_t count = json_array_size(links);
    json_t **objects = arena_alloc(api->arena, count * sizeof(json_t *));
    draft_t *drafts = ARENA_ARRAY(api->arena, draft_t, count);
    for (size_t i = 0; i < count; i++)
        objects[i] = json_array_get(links, i);
    status_t status = create_all(api, objects, drafts, count);
    if (status != ST_OK)
        return count_outcome(api, status, false);
    buffer_t body = {0};
    buffer_add(&body, SLICE("{\"results\":["));
    for (const draft_t *draft = drafts; draft < drafts + count; draft++) {
        if (draft != drafts)
            buffer_add_byte(&body, ',');
        if (count_outcome(api, draft->problem.status, draft->is_duplicate) == ST_OK)
            link_write_json(&body, &api->operation, &draft->link);
        else
            json_write(&body, problem_to_json(&draft->problem));
    }
    buffer_add(&body, SLICE("]}"));
    return api_reply_text(api, 200, &body);
}
