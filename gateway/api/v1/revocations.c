/* /api/v1/revocations */
#include "gateway/api/routes.h"
#include "gateway/api/v1/abuse_json.h"
#include "gateway/api/v1/paging.h"
#include "gateway/formats/json/fields.h"
#include "gateway/service/abuse/revoke.h"
#include "proto/model/url/host.h"
#include "proto/model/url/percent.h"

#define SOURCE_OPERATOR "operator"

static status_t read_host(api_t *api, slice_t typed, slice_t *host) {
    if (host_canonical(api->arena, slice_trim(typed), host, api->problem) != ST_OK)
        return field_refuse(api->problem, "host", "must be a host such as evil.example: %s",
                            arena_string(api->arena, slice_of(api->problem->detail)));
    *host = host_as_site(api->arena, *host);
    if (slice_has(*host, '*') || slice_starts_with(*host, SLICE(".")))
        return field_refuse(api->problem, "host",
                            "must be a host such as evil.example, which includes its subdomains");
    /* A slip of the hand must not take down every link to .com. */
    return slice_has(*host, '.') || slice_has(*host, ':')
               ? ST_OK
               : field_refuse(api->problem, "host", "must not be a whole top-level domain");
}

/* A takedown cannot wait for a shard, so while that is away the code is taken as it was typed. */
static status_t resolve(api_t *api, revocation_t *revocation) {
    enum { HASTY_MS = 100 };
    const service_t *service = api->operation.service;
    int64_t timeout_ms = revocation->is_lifted ? service->settings->actor_timeout_ms : HASTY_MS;
    link_t link;
    link_request_t request = {.name = revocation->name};
    exchange_t exchange = EXCHANGE(LINK_GET, &request, &link);
    exchange.slot = code_slot(request.name.domain, request.name.code);
    status_t status = client_ask(service->client, api->arena, &exchange, timeout_ms, api->problem);
    if (status == ST_OK) {
        revocation->name.code = revocation->stored_code = link.name.code;
        revocation->tenant_id = link.tenant_id;
    }
    return status == ST_NOT_FOUND ? status : ST_OK;
}

static status_t read_subject(api_t *api, revocation_t *revocation) {
    slice_t code = {0}, host = {0}, domain = request_parameter(api->request, "domain");
    TRY(field_text(api->body, "code", &code, api->problem));
    TRY(field_text(api->body, "host", &host, api->problem));
    TRY(field_text(api->body, "domain", &domain, api->problem));
    if (host.len)
        return code.len || domain.len
                   ? field_refuse(api->problem, "host", "cannot be combined with code or domain")
                   : read_host(api, host, &revocation->host);
    if (!code.len)
        return field_refuse(api->problem, "code", "is required, or else a host");
    TRY(api_typed_link_name(api, domain, code, &revocation->name));
    return resolve(api, revocation);
}

status_t route_revoke(api_t *api) {
    revocation_t revocation = {0};
    TRY(api_read_object(api, "domain code host reason source effective_at"));
    TRY(field_text(api->body, "reason", &revocation.reason, api->problem));
    TRY(field_text(api->body, "source", &revocation.source, api->problem));
    TRY(field_time(api->body, "effective_at", DATE_MEANS_START, &revocation.effective_at_ms,
                   api->problem));
    revocation.reason = slice_trim(revocation.reason);
    if (!revocation.reason.len)
        return field_refuse(api->problem, "reason",
                            "is required, such as phishing, malware or legal");
    if (!revocation.source.len)
        revocation.source = SLICE(SOURCE_OPERATOR);
    TRY(read_subject(api, &revocation));
    TRY(revocation_put(&api->operation, &revocation));
    if (revocation.is_lifted) /* the shard was slow to say so */
        return problem_set(api->problem, ST_NOT_FOUND, "there is no such link");
    return reply_json(api->request, 201, revocation_to_json(api->arena, &revocation));
}

status_t route_lift_revocation(api_t *api) {
    revocation_t revocation = {.is_lifted = true};
    TRY(api_link_name(api, &revocation.name));
    TRY(resolve(api, &revocation));
    TRY(revocation_put(&api->operation, &revocation));
    return reply_no_content(api->request);
}

status_t route_lift_host(api_t *api) {
    revocation_t revocation = {.is_lifted = true};
    TRY(read_host(api, percent_decode(api->arena, api->argument), &revocation.host));
    TRY(revocation_put(&api->operation, &revocation));
    return reply_no_content(api->request);
}

static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {
    revocation_t revocation;
    return DECODE(operation->arena, revocation, row->record, &revocation)
               ? revocation_to_json(operation->arena, &revocation)
               : NULL;
}

status_t route_list_revocations(api_t *api) {
    page_request_t range;
    page_t page;
    TRY(paging_read(api, &range));
    range.limit++; /* to tell whether there is another page */
    TRY(operation_ask(&api->operation, &EXCHANGE(REVOCATION_LIST, &range, &page)));
    page = page_merge(api->arena, &page, 1, range.limit - 1);
    return reply_json(api->request, 200, paging_to_json(api, "revocations", &page, row_to_json));
}
