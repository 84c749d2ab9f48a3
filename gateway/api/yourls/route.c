/* /yourls-api.php. The key is one of the parameters, so nothing here logs or repeats them. */
#include "gateway/api/auth.h"
#include "gateway/api/routes.h"
#include "gateway/api/yourls/actions.h"
#include "gateway/service/accounts/identity.h"
#include "proto/base/log.h"

static status_t read_form(api_t *api, form_t *form) {
    slice_t body;
    TRY(form_add_urlencoded(form, api->arena, api->request->query, api->problem));
    TRY(api_read_body(api, &body));
    TRY(form_add_body(form, api->arena, request_header(api->request, "Content-Type"), body,
                      api->problem));
    slice_t format = form_get(form, "format");
    if (format.len && !words_include("xml json simple", format))
        return field_refuse(api->problem, "format",
                            "must be xml, json or simple; JSONP is not offered");
    return ST_OK;
}

/* There are no guests: any web page can make a browser send a GET. */
static status_t admit(api_t *api, const form_t *form, uint64_t scopes) {
    if (form_get(form, "signature").len && form_get(form, "timestamp").len)
        return problem_set(api->problem, ST_INVALID_KEY,
                           "timed signatures cannot be checked, as keys are stored hashed; send "
                           "the plain form, signature=KEY, without a timestamp");
    slice_t key = form_key(form);
    if (!key.len)
        auth_read_bearer(api->request, &key);
    if (!key.len)
        return problem_set(api->problem, ST_KEY_REQUIRED,
                           "send an API key as signature, in the query or in a urlencoded or "
                           "multipart body");
    TRY(identify_by_key(&api->operation, key));
    /* Each operation would name only the scope that it lacks itself. */
    if (scopes & ~api->operation.caller.scopes)
        return problem_set(api->problem, ST_SCOPE, "this needs a key with the scope %s",
                           scope_names(api->arena, scopes, " and ").ptr);
    return identity_choose_tenant(&api->operation, form_get(form, "tenant_id"));
}

static status_t run(api_t *api, form_t *form, answer_t *answer) {
    TRY(read_form(api, form));
    const action_t *action = action_named(form_get(form, "action"));
    TRY(admit(api, form, action ? action->scopes : 0));
    if (!action)
        return field_refuse(api->problem, "action",
                            "must be shorturl, expand, url-stats, stats, db-stats or version");
    if (api->request->is_head && (action->scopes & SCOPE_LINKS_WRITE))
        return problem_set(api->problem, ST_BAD_REQUEST, "HEAD makes no link; use GET or POST");
    return action->run(api, form, answer);
}

static int http_status_of(status_t status) {
    int http = status_http(status);
    return http == 401 ? 403 : http == 409 ? 400 : http == 410 ? 404 : http > 500 ? 500 : http;
}

/* A cause that YOURLS does not know keeps our own name for it. */
static const char *code_of(const problem_t *problem) {
    if (problem->status == ST_REDIRECT_LOOP)
        return "noloop";
    if (strcmp(problem->field, "long_url") == 0)
        return "nourl";
    if (strcmp(problem->field, "custom_alias") == 0)
        return "keyword";
    return status_http(problem->status) >= 500 ? "db" : status_code(problem->status);
}

static answer_t answer_of_problem(arena_t *arena, const problem_t *problem) {
    int http = http_status_of(problem->status);
    const char *number = arena_printf(arena, "%d", http).ptr;
    return (answer_t){http,
                      json_pack("{s:s, s:s+, s:s, s:s, s:s}", "status", "fail", "code",
                                "error:", code_of(problem), "message", problem->detail, "errorCode",
                                number, "statusCode", number),
                      arena_copy(arena, slice_of(problem->detail))};
}

static void write_text(slice_t text, buffer_t *out) {
    while (text.len) {
        slice_t from_character = text;
        int32_t point = text_take_character(&text);
        if (point == '&' || point == '<' || point == '>')
            buffer_add_text(out, point == '&' ? "&amp;" : point == '<' ? "&lt;" : "&gt;");
        else if (point < ' ' || (point >= 0xfffd && point <= 0xffff)) /* no XML parser takes them */
            buffer_add_text(out, "\uFFFD");
        else
            buffer_add(out, slice_head(from_character, from_character.len - text.len));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): our own replies, three levels deep */
static void write_element(const char *name, json_t *value, buffer_t *out) {
    buffer_printf(out, "<%s>", name);
    if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    write_text(slice_at(json_string_value(value), json_string_length(value)), out);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        write_element(json_object_iter_key(at), json_object_iter_value(at), out);
    buffer_printf(out, "</%s>", name);
}

static status_t send_answer(request_t *request, slice_t format, answer_t answer) {
    if (slice_starts_with(format, SLICE("json")))
        return reply_json(request, answer.http_status, answer.fields);
    if (slice_is(format, "simple")) {
        reply_send(request, answer.http_status, "text/plain; charset=utf-8", answer.simple);
    } else {
        buffer_t xml = {0};
        buffer_add_text(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        write_element("root", answer.fields, &xml);
        buffer_add_byte(&xml, '\n');
        reply_send(request, answer.http_status, "application/xml", buffer_slice(&xml));
        buffer_free(&xml);
    }
    json_decref(answer.fields);
    return ST_OK;
}

status_t route_yourls(api_t *api) {
    form_t form = {0};
    answer_t answer = {0};
    status_t status = run(api, &form, &answer);
    if (status != ST_OK) {
        if (api->problem->status != status)
            problem_set(api->problem, status, "%s", status_title(status));
        if (status_http(status) == 500)
            log_rarely(LEVEL_ERROR, "gateway", "%s", api->problem->detail);
        if (status_http(status) == 429 || status_http(status) == 503)
            reply_retry_after(api->request);
        answer = answer_of_problem(api->arena, api->problem);
    }
    return send_answer(api->request, form_get(&form, "format"), answer);
}
