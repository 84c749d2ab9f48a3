#include "gateway/api/cookie.h"

#include "gateway/api/v1/paging.h"
#include "proto/model/accounts/api_key.h"

/* Cookies know no ports, so two deployments on one host need two names. */
static slice_t name_of(api_t *api) {
    return arena_printf(api->arena, "shortwire_%06x",
                        (unsigned)(api->operation.cluster.deployment & 0xffffff));
}

slice_t cookie_read(api_t *api) {
    for (slice_t cookies = request_header(api->request, "Cookie"); cookies.len;) {
        slice_t value = slice_trim(slice_cut(&cookies, ';'));
        if (slice_equal(slice_cut(&value, '='), name_of(api)))
            return value;
    }
    return SLICE("");
}

/* TLS ends at a proxy, but the browser says how it reached that. */
static bool is_on_https(const request_t *request) {
    return slice_starts_with(request_header(request, "Origin"), SLICE("https:")) ||
           slice_is(request_header(request, "X-Forwarded-Proto"), "https");
}

void cookie_set(api_t *api, slice_t secret) {
    reply_header(api->request, "Set-Cookie",
                 arena_printf(api->arena,
                              "%s=%.*s; Path=/api/v1; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                              name_of(api).ptr, SLICE_ARG(secret),
                              secret.len ? (int)(SESSION_LIFE_MS / SECOND_MS) : 0,
                              is_on_https(api->request) ? "; Secure" : ""));
}

slice_t cookie_csrf_token(api_t *api, slice_t secret) {
    return paging_token(api->arena, api_key_hash(api->arena, arena_printf(api->arena, "csrf %.*s",
                                                                          SLICE_ARG(secret))));
}

status_t cookie_check_csrf(api_t *api, slice_t secret) {
    if (api_key_hashes_match(request_header(api->request, "X-CSRF-Token"),
                             cookie_csrf_token(api, secret)))
        return ST_OK;
    return problem_set(
        api->problem, ST_CSRF,
        "with a session cookie, send the X-CSRF-Token that GET /api/v1/sessions/current gives");
}
