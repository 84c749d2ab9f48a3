/* /api/v1/domains */
#include "gateway/api/auth.h"
#include "gateway/api/v1/account_json.h"
#include "gateway/api/v1/link_fields.h"
#include "gateway/api/v1/paging.h"
#include "gateway/formats/json/fields.h"
#include "gateway/service/abuse/screening.h"
#include "gateway/service/dns.h"
#include "proto/base/random.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/text.h"

#define DOMAIN_CONTENT_FIELDS "root_url not_found_url verified"

enum { TOKEN_LENGTH = 32 };

static status_t store(api_t *api, domain_t domain, bool is_proved, int status) {
    TRY(domain_check(&domain, api->arena, api->problem));
    domain_write_t write = {domain, operation_author(&api->operation), is_proved};
    TRY(operation_ask(&api->operation, &EXCHANGE(DOMAIN_PUT, &write, &domain)));
    return reply_json(api->request, status, domain_to_json(api->arena, &domain));
}

static status_t read_fallback(api_t *api, json_t *object, const domain_t *domain, const char *field,
                              slice_t *url) {
    TRY(field_destination(&api->operation, object, field, url));
    return json_object_get(object, field)
               ? screening_check_fallback(&api->operation, domain, field, *url)
               : ST_OK;
}

static status_t read_fields(api_t *api, json_t *object, domain_t *domain) {
    TRY(read_fallback(api, object, domain, "root_url", &domain->root_url));
    TRY(read_fallback(api, object, domain, "not_found_url", &domain->not_found_url));
    bool is_verified = domain->verified_at_ms;
    TRY(field_flag(object, "verified", &is_verified, api->problem));
    if (is_verified == (domain->verified_at_ms != 0))
        return ST_OK;
    if (!is_verified)
        return field_refuse(api->problem, "verified",
                            "cannot be taken back; delete the domain instead");
    if (!api->operation.caller.is_operator)
        return problem_blame(
            api->problem, "verified",
            problem_set(
                api->problem, ST_OPERATOR_ONLY,
                "only the operator can vouch for a domain; prove it with its TXT record instead"));
    domain->verified_at_ms = api->operation.now_ms;
    return ST_OK;
}

status_t route_add_domain(api_t *api) {
    TRY(api_read_object(api, "domain tenant_id " DOMAIN_CONTENT_FIELDS));
    TRY(auth_act_in_named_tenant(api));
    domain_t domain = {.tenant_id = api->operation.caller.tenant.tenant_id,
                       .token = text_lower(api->arena, random_token(api->arena, TOKEN_LENGTH))};
    slice_t typed = {0};
    TRY(field_text(api->body, "domain", &typed, api->problem));
    if (!typed.len)
        return field_refuse(api->problem, "domain", "is required, such as go.example.com");
    TRY(operation_name_domain(&api->operation, typed, &domain.domain));
    if (!domain.domain.len)
        return problem_blame(
            api->problem, "domain",
            problem_set(api->problem, ST_DOMAIN_TAKEN,
                        "that is the default domain, which every tenant can use already"));
    TRY(read_fields(api, api->body, &domain));
    return store(api, domain, false, 201);
}

typedef struct {
    arena_t *arena;
    slice_t name;
    slice_t record;
    size_t count;
} claim_search_t;

static void note_claim(slice_t record, void *context) {
    claim_search_t *search = context;
    domain_t claim;
    if (DECODE(search->arena, domain, record, &claim) && slice_equal(claim.domain, search->name) &&
        search->count++ == 0)
        search->record = arena_copy(search->arena, record);
}

static status_t no_such_domain(api_t *api) {
    return problem_set(api->problem, ST_NOT_FOUND, "there is no such domain");
}

static status_t find_only_claim(api_t *api, slice_t name, domain_t *domain) {
    claim_search_t search = {.arena = api->arena, .name = name};
    directory_cache_visit(api->operation.service->directory_cache,
                          account_key(api->arena, ACCOUNT_CLAIM, SLICE("")), note_claim, &search);
    if (search.count > 1)
        return field_refuse(api->problem, "tenant_id",
                            "is needed, as several tenants have claimed this domain");
    return search.count && DECODE(api->arena, domain, search.record, domain) ? ST_OK
                                                                             : no_such_domain(api);
}

/* The caller's own record. Failing that, the operator gets the owner's, or the only claim. */
static status_t find_domain(api_t *api, domain_t *domain) {
    const caller_t *caller = &api->operation.caller;
    directory_cache_t *directory_cache = api->operation.service->directory_cache;
    arena_t *arena = api->arena;
    slice_t name;
    *domain = (domain_t){0};
    if (domain_from_typed(arena, percent_decode(arena, api->argument), &name, api->problem) !=
        ST_OK)
        return no_such_domain(api);
    directory_cache_catch_up(directory_cache, arena);
    if (DIRECTORY_CACHE_GET(directory_cache, arena,
                            account_claim_key(arena, caller->tenant.tenant_id, name), domain,
                            domain))
        return ST_OK;
    DIRECTORY_CACHE_GET(directory_cache, arena, account_key(arena, ACCOUNT_HOST, name), domain,
                        domain);
    if (caller_reach(caller).len)
        return slice_equal(domain->tenant_id, caller->tenant.tenant_id) ? ST_OK
                                                                        : no_such_domain(api);
    return domain->tenant_id.len ? ST_OK : find_only_claim(api, name, domain);
}

status_t route_get_domain(api_t *api) {
    domain_t domain;
    TRY(find_domain(api, &domain));
    return reply_json(api->request, 200, domain_to_json(api->arena, &domain));
}

static status_t edit_domain(api_t *api) {
    domain_t domain;
    TRY(find_domain(api, &domain));
    TRY(api_find_changes(api, domain_to_json(api->arena, &domain), DOMAIN_CONTENT_FIELDS));
    if (!json_object_size(api->changes))
        return reply_json(api->request, 200, domain_to_json(api->arena, &domain));
    TRY(read_fields(api, api->changes, &domain));
    return store(api, domain, false, 200);
}

status_t route_edit_domain(api_t *api) {
    TRY(api_read_object(api, NULL));
    TRY(auth_act_in_named_tenant(api));
    /* These may have changed by themselves since they were read. */
    json_object_del(api->body, "cert_state");
    json_object_del(api->body, "cert_expires_at");
    json_object_del(api->body, "cert_error");
    return api_retry_while_changed(api, edit_domain);
}

status_t route_delete_domain(api_t *api) {
    domain_write_t write = {.author = operation_author(&api->operation)};
    TRY(find_domain(api, &write.domain));
    TRY(operation_ask(&api->operation, &EXCHANGE(DOMAIN_DELETE, &write, NULL)));
    return reply_no_content(api->request);
}

static status_t find_proof(api_t *api, const domain_t *domain) {
    slice_t name = domain_proof_name(api->arena, domain);
    slice_t value = domain_proof_value(api->arena, domain);
    text_list_t records = {0};
    TRY(dns_find_txt(api->operation.service->settings->dns_resolver, name, api->arena, &records,
                     api->problem));
    for (size_t i = 0; i < records.count; i++)
        if (slice_equal(slice_trim(records.items[i]), value))
            return ST_OK;
    return problem_set(
        api->problem, ST_PROOF_MISSING,
        "%s %s. Add one with the value %s, and try again when DNS has caught up", name.ptr,
        records.count ? "has no TXT record for this claim" : "has no TXT record", value.ptr);
}

static status_t verify_domain(api_t *api) {
    domain_t domain;
    TRY(find_domain(api, &domain));
    if (domain.verified_at_ms)
        return reply_json(api->request, 200, domain_to_json(api->arena, &domain));
    status_t status = find_proof(api, &domain);
    metric_add(api->operation.service->metrics,
               status == ST_OK ? METRIC_DOMAINS_VERIFIED : METRIC_DOMAINS_UNPROVED, 1);
    TRY(status);
    domain.verified_at_ms = api->operation.now_ms;
    return store(api, domain, true, 200);
}

status_t route_verify_domain(api_t *api) {
    slice_t body;
    TRY(request_read_body(api->request, BODY_MAX_BYTES, &body));
    if (body.len) {
        TRY(json_parse_object(body, &api->body, api->problem));
        TRY(fields_check_known(api->body, "tenant_id", api->arena, api->problem));
        TRY(auth_act_in_named_tenant(api));
    }
    return api_retry_while_changed(api, verify_domain);
}

static slice_t sort_key_of(const operation_t *operation, arena_t *scratch, slice_t record) {
    domain_t domain;
    bool is_own = DECODE(scratch, domain, record, &domain) &&
                  slice_equal(domain.tenant_id, operation->caller.tenant.tenant_id);
    return is_own ? page_sort_key(scratch, domain.created_at_us, domain.domain) : SLICE("");
}

static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {
    domain_t domain;
    return DECODE(operation->arena, domain, row->record, &domain)
               ? domain_to_json(operation->arena, &domain)
               : NULL;
}

status_t route_list_domains(api_t *api) {
    mirrored_list_t list = {
        "domains",
        {account_key(api->arena, ACCOUNT_HOST, SLICE("")),
         account_claim_key(api->arena, api->operation.caller.tenant.tenant_id, SLICE(""))},
        sort_key_of,
        row_to_json};
    return paging_reply_from_mirror(api, &list);
}
