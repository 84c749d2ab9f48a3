#include "gateway/api/auth.h"

#include <arpa/inet.h>

#include "gateway/api/cookie.h"
#include "gateway/formats/json/fields.h"
#include "proto/base/gate.h"
#include "proto/model/accounts/api_key.h"
#include "proto/model/url/url.h"

status_t auth_require_key(api_t *api, const char *reason) {
    return problem_set(
        api->problem, ST_KEY_REQUIRED,
        "%s. Send \"Authorization: Bearer KEY\". The operator issues keys with POST /api/v1/keys, "
        "and finds their own in the file admin.key in the server's data directory",
        reason);
}

static bool is_loopback_host(arena_t *arena, slice_t host_header) {
    url_parts_t parts;
    if (!url_split(arena, arena_printf(arena, "http://%.*s", SLICE_ARG(host_header)), &parts))
        return false;
    struct in_addr address;
    bool is_address = inet_pton(AF_INET, arena_string(arena, parts.host), &address) == 1;
    return is_address ? slice_starts_with(parts.host, SLICE("127."))
                      : slice_is(parts.host, "localhost") || slice_is(parts.host, "[::1]");
}

/* A proxy on this machine connects from loopback too, but gives itself away by its headers. */
static bool is_local(request_t *request) {
    for (size_t i = 0; i < request->header_count; i++)
        if (header_is_forwarding(request->headers[i].name))
            return false;
    return address_is_loopback(&request->peer) && is_loopback_host(&request->arena, request->host);
}

/* Any web page can make its visitor's browser send a POST, to localhost too. */
bool auth_is_from_another_site(const request_t *request) {
    slice_t origin = request_header(request, "Origin");
    if (!origin.ptr)
        return false;
    slice_cut(&origin, '/');
    return !slice_equal_nocase(slice_skip(origin, 1), request->host);
}

static status_t directory_is_away(api_t *api) {
    return problem_set(
        api->problem, ST_UNAVAILABLE,
        "keys and tenants cannot be checked while the directory is unreachable; try again shortly");
}

static bool load_tenant(api_t *api, slice_t tenant_id) {
    operation_t *operation = &api->operation;
    return DIRECTORY_CACHE_GET(operation->service->directory_cache, api->arena,
                               account_key(api->arena, ACCOUNT_TENANT, tenant_id), tenant,
                               &operation->caller.tenant);
}

status_t auth_admit_guest(api_t *api) {
    const char *guests = api->operation.service->settings->guests;
    if (strcmp(guests, "off") == 0)
        return auth_require_key(api, "this server does not shorten for guests");
    if (strcmp(guests, "local") == 0 && !is_local(api->request))
        return auth_require_key(
            api, "without a key, this server shortens only for its own machine (see --guests)");
    if (auth_is_from_another_site(api->request))
        return auth_require_key(api, "pages of other sites cannot shorten as guests");
    api->operation.caller.is_guest = true;
    return load_tenant(api, SLICE(TENANT_GUEST)) ? ST_OK : directory_is_away(api);
}

static bool admit_issued_key(api_t *api, slice_t key_id, slice_t hash, api_key_t *key) {
    caller_t *caller = &api->operation.caller;
    DIRECTORY_CACHE_GET(api->operation.service->directory_cache, api->arena,
                        account_key(api->arena, ACCOUNT_KEY, key_id), api_key, key);
    if (!api_key_hashes_match(hash, key->secret_hash) || key->revoked_at_ms ||
        !load_tenant(api, key->tenant_id))
        return false;
    caller->key_id = key->key_id;
    caller->scopes = key->scopes;
    return true;
}

/* Another gateway may have issued a key a moment ago. The gate keeps a flood of made-up keys from
 * loading the directory, or from holding many workers while it is slow. */
static void look_for_new_keys(api_t *api) {
    enum { ASKING_MAX = 2, WAITING_MAX = 6, TIMEOUT_MS = 250 };
    static gate_t gate = GATE(ASKING_MAX, WAITING_MAX);
    if (!gate_enter(&gate, TIMEOUT_MS))
        return;
    directory_cache_catch_up(api->operation.service->directory_cache, api->arena);
    gate_leave(&gate);
}

static status_t check_directory(api_t *api) {
    const service_t *service = api->operation.service;
    bool is_current = api->operation.cluster.admin_key_hash.len &&
                      directory_cache_age_ms(service->directory_cache) <=
                          service->settings->key_grace_s * SECOND_MS;
    return is_current ? ST_OK : directory_is_away(api);
}

static status_t refuse(api_t *api, const char *reason) {
    const service_t *service = api->operation.service;
    charge_t failure = {LIMIT_FAILED_AUTH, address_limit_key(&api->operation.caller.address)};
    TRY(limits_check(service->limits, failure, api->problem));
    limits_note(service->limits, failure);
    metric_add(service->metrics, METRIC_AUTH_FAILURES, 1);
    return problem_set(api->problem, ST_INVALID_KEY, "%s", reason);
}

/* A right key is recognised before any limit is looked at, so no failures can lock it out. */
static status_t admit_hash(api_t *api, slice_t key_id, slice_t hash) {
    caller_t *caller = &api->operation.caller;
    TRY(check_directory(api));
    api->key_hash = hash;
    if (api_key_hashes_match(hash, api->operation.cluster.admin_key_hash)) {
        caller->is_operator = true;
        caller->key_id = SLICE(ADMIN_KEY_ID);
        caller->scopes = SCOPES_ALL;
        return load_tenant(api, SLICE(TENANT_DEFAULT)) ? ST_OK : directory_is_away(api);
    }
    api_key_t key;
    if (admit_issued_key(api, key_id, hash, &key))
        return ST_OK;
    if (!key.key_id.len && key_id.len) {
        look_for_new_keys(api);
        if (admit_issued_key(api, key_id, hash, &key))
            return ST_OK;
    }
    return refuse(api, "this key is unknown or revoked; check that it was copied whole");
}

status_t auth_admit_key(api_t *api, slice_t secret) {
    return admit_hash(api, api_key_id_of(secret), api_key_hash(api->arena, secret));
}

static const session_t *find_session(const api_t *api, arena_t *arena, slice_t secret) {
    session_list_t all;
    DIRECTORY_CACHE_GET(api->operation.service->directory_cache, arena,
                        account_key(arena, ACCOUNT_SESSIONS, session_key_id(secret)), session_list,
                        &all);
    return sessions_find(all, arena, secret, clock_wall_ms());
}

status_t auth_admit_session(api_t *api, slice_t secret, bool is_ticket, session_t *session) {
    TRY(check_directory(api));
    if (!find_session(api, api->arena, secret))
        look_for_new_keys(api);
    const session_t *found = find_session(api, api->arena, secret);
    if (!found || found->is_ticket != is_ticket)
        return refuse(api, is_ticket ? "this sign-in link has been used or has expired; `shortwire "
                                       "sign-in` makes another"
                                     : "the session has ended; sign in again");
    *session = *found;
    return admit_hash(api, found->key_id, found->key_hash);
}

static status_t act_in(api_t *api, slice_t tenant_id) {
    caller_t *caller = &api->operation.caller;
    if (!tenant_id.len)
        return ST_OK;
    if (caller->is_guest)
        return auth_require_key(api, "guests cannot name a tenant");
    bool is_allowed = slice_equal(tenant_id, caller->tenant.tenant_id);
    if (!is_allowed && caller->is_operator && !caller->names_tenant) {
        if (!load_tenant(api, tenant_id))
            operation_catch_up(&api->operation);
        is_allowed = load_tenant(api, tenant_id);
    } else if (!is_allowed && caller->is_operator) {
        return field_refuse(api->problem, "tenant_id", "differs between the query and the body");
    }
    caller->names_tenant = true;
    return is_allowed
               ? ST_OK
               : problem_blame(api->problem, "tenant_id",
                               problem_set(api->problem, ST_NOT_FOUND, "there is no such tenant"));
}

static status_t check_powers(api_t *api, access_t access, uint64_t scopes) {
    const caller_t *caller = &api->operation.caller;
    if (caller->is_operator)
        return ST_OK;
    if (access == ACCESS_OPERATOR)
        return problem_set(api->problem, ST_OPERATOR_ONLY,
                           "this route needs the operator's admin key");
    if (caller->scopes & scopes)
        return ST_OK;
    return problem_set(api->problem, ST_SCOPE, "this route needs a key with the scope %s",
                       scope_names(api->arena, scopes, " or ").ptr);
}

static status_t check_may_write(api_t *api) {
    const caller_t *caller = &api->operation.caller;
    if (caller->tenant.is_suspended && !caller->is_operator)
        return problem_set(api->problem, ST_SUSPENDED,
                           "the operator has suspended this tenant; its keys can only read");
    return ST_OK;
}

static status_t identify(api_t *api, access_t access, bool is_write) {
    slice_t authorization = request_header(api->request, "Authorization");
    if (slice_equal_nocase(slice_cut(&(slice_t){authorization.ptr, authorization.len}, ' '),
                           SLICE("Bearer")))
        return auth_admit_key(api, slice_trim(slice_skip(authorization, sizeof "Bearer")));
    /* A browser behind a proxy's password sends that as well as its cookie. */
    api->session = cookie_read(api);
    /* Without the token, it may be a guest whose browser still has an old cookie. */
    if (access == ACCESS_GUEST && !request_header(api->request, "X-CSRF-Token").ptr)
        api->session = SLICE("");
    if (api->session.len) {
        TRY(auth_admit_session(api, api->session, false, &(session_t){0}));
        return is_write ? cookie_check_csrf(api, api->session) : ST_OK;
    }
    if (authorization.ptr)
        return problem_set(api->problem, ST_INVALID_KEY,
                           "write the header as \"Authorization: Bearer KEY\"");
    return access == ACCESS_GUEST ? auth_admit_guest(api)
                                  : auth_require_key(api, "this route needs a key");
}

status_t auth_admit(api_t *api, access_t access, uint64_t scopes) {
    bool is_write = !api->request->is_head && !slice_is(api->request->method, "GET");
    TRY(identify(api, access, is_write));
    if (!api->operation.caller.is_guest)
        TRY(check_powers(api, access, scopes));
    if (is_write)
        TRY(check_may_write(api));
    return act_in(api, request_parameter(api->request, "tenant_id"));
}

status_t auth_admit_for(api_t *api, slice_t secret, uint64_t scopes, slice_t tenant_id) {
    caller_t *caller = &api->operation.caller;
    TRY(auth_admit_key(api, secret));
    if (scopes & ~caller->scopes)
        return problem_set(api->problem, ST_SCOPE, "this needs a key with the scope %s",
                           scope_names(api->arena, scopes, " and ").ptr);
    if (scopes & ~(uint64_t)(SCOPE_LINKS_READ | SCOPE_STATS_READ))
        TRY(check_may_write(api));
    return act_in(api, tenant_id);
}

status_t auth_act_in_named_tenant(api_t *api) {
    slice_t tenant_id = {0};
    TRY(field_text(api->body, "tenant_id", &tenant_id, api->problem));
    return act_in(api, tenant_id);
}

bool auth_still_holds(const api_t *api) {
    const operation_t *operation = &api->operation;
    const service_t *service = operation->service;
    arena_t arena = {0};
    api_key_t key;
    bool holds =
        operation->caller.is_operator
            ? slice_equal(client_cluster(service->client, &arena).admin_key_hash,
                          operation->cluster.admin_key_hash)
            : DIRECTORY_CACHE_GET(service->directory_cache, &arena,
                                  account_key(&arena, ACCOUNT_KEY, operation->caller.key_id),
                                  api_key, &key) &&
                  !key.revoked_at_ms;
    holds &= !api->session.len || find_session(api, &arena, api->session);
    arena_free(&arena);
    return holds && directory_cache_age_ms(service->directory_cache) <=
                        service->settings->key_grace_s * SECOND_MS;
}
