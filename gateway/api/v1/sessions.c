/* /api/v1/sessions */
#include "gateway/api/auth.h"
#include "gateway/api/cookie.h"
#include "gateway/formats/json/fields.h"

static status_t reply_session(api_t *api, int status, slice_t secret, const session_t *session) {
    api_t as_guest = *api;
    as_guest.problem = &(problem_t){0};
    json_t *json = json_object();
    json_set(json, "signed_in", json_boolean(secret.len));
    json_set(json, "guests_allowed", json_boolean(auth_admit_guest(&as_guest) == ST_OK));
    json_set(json, "csrf_token",
             secret.len ? json_of_text(cookie_csrf_token(api, secret)) : json_null());
    json_set(json, "expires_at", json_of_time(api->arena, secret.len ? session->expires_at_ms : 0));
    return reply_json(api->request, status, json);
}

/* Leaves the secret empty, and has the cookie removed, if that is no longer good. */
static status_t read_current(api_t *api, slice_t *secret, session_t *session) {
    *secret = cookie_read(api);
    status_t status = secret->len ? auth_admit_session(api, *secret, false, session) : ST_OK;
    if (status != ST_INVALID_KEY && status != ST_RATE_LIMITED)
        return status;
    *secret = SLICE("");
    cookie_set(api, *secret);
    return ST_OK;
}

status_t route_current_session(api_t *api) {
    slice_t secret;
    session_t session = {0};
    TRY(read_current(api, &secret, &session));
    return reply_session(api, 200, secret, &session);
}

static status_t begin(api_t *api, session_swap_t *swap, slice_t *secret) {
    swap->begun.key_id = api->operation.caller.key_id;
    swap->begun.key_hash = api->key_hash;
    *secret = session_make(&swap->begun, api->arena, api->operation.now_ms);
    return operation_ask(&api->operation, &EXCHANGE(SESSION_SWAP, swap, NULL));
}

status_t route_sign_in(api_t *api) {
    slice_t key = {0}, token = {0}, secret = {0};
    session_swap_t swap = {0};
    if (auth_is_from_another_site(api->request))
        return problem_set(
            api->problem, ST_CSRF,
            "pages of other sites cannot sign a browser in. A proxy must pass the Host header on");
    TRY(api_read_object(api, "key token"));
    TRY(field_text(api->body, "key", &key, api->problem));
    TRY(field_text(api->body, "token", &token, api->problem));
    if (!key.len == !token.len)
        return field_refuse(api->problem, "key", "or else token is required");
    TRY(key.len ? auth_admit_key(api, slice_trim(key))
                : auth_admit_session(api, token, true, &swap.ended));
    TRY(begin(api, &swap, &secret));
    metric_add(api->operation.service->metrics, METRIC_SIGN_INS, 1);
    cookie_set(api, secret);
    return reply_session(api, 201, secret, &swap.begun);
}

status_t route_sign_out(api_t *api) {
    slice_t secret;
    session_swap_t swap = {0};
    TRY(read_current(api, &secret, &swap.ended));
    if (secret.len) {
        TRY(cookie_check_csrf(api, secret));
        TRY(operation_ask(&api->operation, &EXCHANGE(SESSION_SWAP, &swap, NULL)));
        cookie_set(api, SLICE(""));
    }
    return reply_no_content(api->request);
}

status_t route_make_ticket(api_t *api) {
    slice_t secret = {0};
    session_swap_t swap = {.begun.is_ticket = true};
    if (api->session.len)
        return auth_require_key(api, "a session cannot prolong itself with a sign-in link");
    TRY(begin(api, &swap, &secret));
    slice_t base_url = service_base_url(api->operation.service, &api->operation.cluster);
    return reply_json(api->request, 201,
                      json_pack("{s:o, s:o, s:o}", "url",
                                json_of_text(ticket_url(api->arena, base_url, secret)), "token",
                                json_of_text(secret), "expires_at",
                                json_of_time(api->arena, swap.begun.expires_at_ms)));
}
