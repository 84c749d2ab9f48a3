#include "gateway/api/auth.h"

#include <arpa/inet.h>

#include "proto/model/api_key.h"
#include "proto/model/url.h"

status_t auth_require_key(api_t *api, const char *reason) {
    return problem_set(api->problem, ST_KEY_REQUIRED,
                       "%s. Send \"Authorization: Bearer KEY\"; the operator's key is in the file "
                       "admin.key in the server's data directory",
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
    return slice_starts_with(request->peer, SLICE("127.")) &&
           is_loopback_host(&request->arena, request->host);
}

/* Any web page can make its visitor's browser send a POST, to localhost too. */
static bool is_from_another_site(const request_t *request) {
    slice_t origin = request_header(request, "Origin");
    if (!origin.ptr)
        return false;
    slice_cut(&origin, '/');
    return !slice_equal_nocase(slice_skip(origin, 1), request->host);
}

static status_t admit_guest(api_t *api) {
    const char *guests = api->operation.gateway->settings->guests;
    if (strcmp(guests, "off") == 0)
        return auth_require_key(api, "this server does not shorten for guests");
    if (strcmp(guests, "local") == 0 && !is_local(api->request))
        return auth_require_key(
            api, "without a key, this server shortens only for its own machine (see --guests)");
    if (is_from_another_site(api->request))
        return auth_require_key(api, "pages of other sites cannot shorten as guests");
    api->operation.caller.is_guest = true;
    api->operation.caller.tenant_id = SLICE(TENANT_GUEST);
    return ST_OK;
}

static status_t admit_key(api_t *api, slice_t authorization) {
    operation_t *operation = &api->operation;
    if (!slice_equal_nocase(slice_cut(&authorization, ' '), SLICE("Bearer")))
        return problem_set(api->problem, ST_INVALID_KEY,
                           "write the header as \"Authorization: Bearer KEY\"");
    if (!operation->cluster.admin_key_hash.len ||
        client_cluster_age_ms(operation->gateway->client) >
            operation->gateway->settings->key_grace_s * SECOND_MS)
        return problem_set(
            api->problem, ST_UNAVAILABLE,
            "keys cannot be checked while the directory is unreachable; try again shortly");
    if (!api_key_matches(api->arena, slice_trim(authorization), operation->cluster.admin_key_hash))
        return problem_set(api->problem, ST_INVALID_KEY,
                           "this key is unknown or revoked; check that it was copied whole");
    operation->caller.is_operator = true;
    operation->caller.key_id = SLICE(ADMIN_KEY_ID);
    operation->caller.tenant_id = SLICE(TENANT_DEFAULT);
    return ST_OK;
}

status_t auth_admit(api_t *api, access_t access) {
    api->operation.caller.address = api->request->peer;
    slice_t authorization = request_header(api->request, "Authorization");
    if (authorization.ptr)
        TRY(admit_key(api, authorization));
    else
        TRY(access == ACCESS_GUEST ? admit_guest(api)
                                   : auth_require_key(api, "this route needs a key"));
    return auth_act_in(api, request_parameter(api->request, "tenant_id"));
}

status_t auth_act_in(api_t *api, slice_t tenant_id) {
    caller_t *caller = &api->operation.caller;
    if (!tenant_id.len)
        return ST_OK;
    if (!caller->is_operator)
        return auth_require_key(api, "guests cannot name a tenant");
    if (!slice_is(tenant_id, TENANT_DEFAULT) && !slice_is(tenant_id, TENANT_GUEST))
        return problem_blame(api->problem, "tenant_id",
                             problem_set(api->problem, ST_NOT_FOUND, "there is no such tenant"));
    caller->tenant_id = tenant_id;
    caller->names_tenant = true;
    return ST_OK;
}
