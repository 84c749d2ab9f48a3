/* /api/v1/abuse-decisions and /api/v1/reports */
#include "gateway/api/auth.h"
#include "gateway/api/routes.h"
#include "gateway/api/v1/paging.h"
#include "gateway/api/v1/records.h"
#include "gateway/service/abuse/revoke.h"
#include "gateway/service/accounts/identity.h"
#include "gateway/service/links/links.h"

/* The id holds the link's name, which says what shard has the decision. */
static slice_t id_of(arena_t *arena, const decision_t *decision) {
    return paging_token(
        arena, ENCODE(arena, decision,
                      (&(decision_t){.name = decision->name, .number = decision->number})));
}

json_t *finding_to_json(const decision_t *decision) {
    json_t *json = json_object();
    json_set(json, "feed", json_of_text(decision->feed));
    json_set(json, "url", json_of_text(decision->url));
    json_set(json, "score", json_of_count(decision->score));
    json_set(json, "verdict", json_string(verdict_name(decision->verdict)));
    return json;
}

static json_t *decision_to_json(const operation_t *operation, const decision_t *decision) {
    arena_t *arena = operation->arena;
    json_t *json = finding_to_json(decision);
    json_set(json, "decision_id", json_of_text(id_of(arena, decision)));
    json_set(json, "short_url", json_of_text(link_short_url(operation, &decision->name)));
    json_set(json, "domain", json_of_optional_text(decision->name.domain));
    json_set(json, "code", json_of_text(decision->name.code));
    json_set(json, "tenant_id", json_of_text(decision->tenant_id));
    json_set(json, "note", json_of_optional_text(decision->note));
    json_set(json, "reports", json_of_count(decision->reports));
    json_set(json, "found_at", json_of_time(arena, decision->found_at_us / 1000));
    json_set(json, "decided_at", json_of_time(arena, decision->decided_at_us / 1000));
    json_set(json, "reviewer", json_of_optional_text(decision->reviewer));
    json_set(json, "etag",
             json_of_text(etag_of_version(arena, (uint64_t)decision_version(decision))));
    return json;
}

DEFINE_ROW_TO_JSON(decision, decision_to_json)

status_t route_list_decisions(api_t *api) {
    decision_query_t query = {.verdict = request_parameter(api->request, "verdict"),
                              .feed = request_parameter(api->request, "feed")};
    TRY(paging_read(api, &query.page));
    page_t page;
    TRY(decisions_list(&api->operation, query, api_link_filter(api), &page));
    return paging_reply_rows(api, "decisions", &page, row_to_json);
}

static status_t serve_review(api_t *api, review_t review) {
    slice_t id;
    decision_t decision;
    if (!paging_read_token(api->arena, api_argument(api, "id"), &id) ||
        !DECODE(api->arena, decision, id, &decision) ||
        link_name_check(&decision.name, api->problem) != ST_OK)
        return problem_set(api->problem, ST_NOT_FOUND, "there is no such decision");
    review.name = decision.name;
    review.number = decision.number;
    review.is_conditional = api_read_if_match(api, &review.versions);
    TRY(decision_review(&api->operation, review, &decision));
    api_set_etag(api, (uint64_t)decision_version(&decision));
    return reply_json(api->request, 200, decision_to_json(&api->operation, &decision));
}

status_t route_review_decision(api_t *api) {
    slice_t verdict = {0};
    review_t review = {0};
    TRY(api_read_object(api, "verdict"));
    TRY(field_text(api->body, "verdict", &verdict, api->problem));
    if (!verdict_named(verdict, &review.verdict))
        return field_refuse(api->problem, "verdict", "must be pending, revoked or cleared");
    return serve_review(api, review);
}

status_t route_undo_verdict(api_t *api) {
    return serve_review(api, (review_t){.undoes = true});
}

static status_t read_reported(api_t *api, link_name_t *name) {
    typed_link_t typed;
    TRY(api_link_in_body(api, &typed));
    if (!typed.text.len)
        return field_refuse(api->problem, "code", "or else short_url is required");
    return link_name_parse(&api->operation, &typed, name);
}

status_t route_report(api_t *api) {
    link_name_t name;
    slice_t reason = {0};
    TRY(api_read_object(api, "short_url domain code reason"));
    TRY(field_text(api->body, "reason", &reason, api->problem));
    TRY(read_reported(api, &name));
    /* A report needs no key, but one that has a valid key counts against that key's tenant. */
    operation_t keyed = api->operation;
    keyed.problem = &(problem_t){0};
    slice_t key;
    if (auth_read_bearer(api->request, &key) && identify_by_key(&keyed, key) == ST_OK)
        api->operation.caller = keyed.caller;
    TRY(report_file(&api->operation, &name, reason));
    return reply_json(api->request, 201, json_pack("{s:b}", "received", true));
}
