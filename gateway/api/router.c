#include "gateway/api/router.h"

#include <inttypes.h>

#include "gateway/api/auth.h"
#include "gateway/api/fields.h"
#include "gateway/dashboard/files.h"
#include "gateway/redirect/visit.h"
#include "gateway/visitor/origin.h"
#include "proto/base/log.h"
#include "proto/model/percent.h"

typedef struct {
    route_fn *handle;
    const char *method;
    const char *path;
    access_t access;
    uint64_t scopes;
    const char *parameters;
} route_t;

#define AS_ROW(handler, method, path, access, scopes, parameters)                                  \
    {handler, method, path, ACCESS_##access, scopes, "tenant_id " parameters},
static const route_t routes[] = {ROUTES(AS_ROW)};

static bool path_matches(const route_t *route, slice_t path, slice_t *argument) {
    slice_t pattern = slice_of(route->path);
    while (pattern.len && path.len) {
        slice_t expected = slice_cut(&pattern, '/');
        slice_t segment = slice_cut(&path, '/');
        if (slice_starts_with(expected, SLICE("{")) && segment.len)
            *argument = segment;
        else if (!slice_equal(expected, segment))
            return false;
    }
    return !pattern.len && !path.len;
}

static const route_t *find_route(api_t *api) {
    request_t *request = api->request;
    slice_t method = request->is_head ? SLICE("GET") : request->method;
    slice_t allowed = {0};
    for (const route_t *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!path_matches(route, request->path, &api->argument))
            continue;
        if (slice_is(method, route->method))
            return route;
        allowed = arena_printf(api->arena, "%.*s%s%s", SLICE_ARG(allowed), allowed.len ? ", " : "",
                               route->method);
    }
    if (allowed.len)
        reply_wrong_method(request, allowed);
    else
        problem_set(api->problem, ST_NOT_FOUND,
                    "there is no such route; /api/v1/openapi.json lists them. A slash in a code is "
                    "written %%2F");
    return NULL;
}

/* A mistyped ?domain= must not make a DELETE hit the default domain's link. */
static status_t check_parameters(api_t *api, const route_t *route) {
    for (slice_t rest = api->request->query; rest.len;) {
        slice_t pair = slice_cut(&rest, '&');
        slice_t name = percent_decode_form(api->arena, slice_cut(&pair, '='));
        if (name.len)
            TRY(name_check_known(name, route->parameters, "parameter", api->arena, api->problem));
        if (!slice_is_utf8(percent_decode_form(api->arena, pair)))
            return field_refuse(api->problem, arena_string(api->arena, name), "is not valid UTF-8");
    }
    return ST_OK;
}

static bool is_for_monitoring(const route_t *route) {
    return route->handle == route_metrics || route->handle == route_health ||
           route->handle == route_readiness;
}

static status_t run_route(api_t *api, const route_t *route) {
    bool is_open = route->access == ACCESS_PUBLIC;
    if (api->request->is_on_metrics_port) {
        is_open = is_for_monitoring(route);
        if (!is_open)
            return problem_set(api->problem, ST_NOT_FOUND,
                               "this port serves only /metrics, /healthz and /readyz");
    }
    api->operation.cluster = client_cluster(api->operation.gateway->client, api->arena);
    api->operation.caller.address = origin_of(api->operation.gateway, api->request).address;
    if (!is_open) {
        TRY(auth_admit(api, route->access, route->scopes));
        TRY(check_parameters(api, route));
    }
    return route->handle(api);
}

static status_t run_unless_overloaded(api_t *api, const route_t *route) {
    if (is_for_monitoring(route))
        return run_route(api, route);
    TRY(gateway_begin_waiting(api->operation.gateway, api->problem));
    status_t status = run_route(api, route);
    gateway_end_waiting(api->operation.gateway);
    return status;
}

static void serve_api(gateway_t *gateway, request_t *request) {
    api_t api = {.request = request,
                 .arena = &request->arena,
                 .problem = &request->problem,
                 .operation = {.gateway = gateway,
                               .arena = &request->arena,
                               .problem = &request->problem,
                               .now_ms = request->now_ms,
                               .host = request->host}};
    reply_header(request, "X-Request-Id", slice_of(log_request_id()));
    const route_t *route = find_route(&api);
    status_t status = route ? run_unless_overloaded(&api, route) : request->problem.status;
    if (status != ST_OK && !request->status_sent) {
        if (request->problem.status != status)
            problem_set(&request->problem, status, "%s", status_title(status));
        if (status_http(status) == 500)
            log_rarely(LEVEL_ERROR, "gateway", "%s", request->problem.detail);
        else if (status_http(status) == 503 && route && route->handle != route_readiness)
            log_rarely(LEVEL_WARNING, "gateway", "%s", request->problem.detail);
        reply_problem(request);
    }
    /* The route as it is declared, since a path or a query may hold a key. */
    if (route && strcmp(gateway->settings->api_log, "on") == 0)
        log_info("api", "%s %s %d %s %" PRId64 " ms", route->method, route->path,
                 request->status_sent, status_code(status), clock_wall_ms() - request->now_ms);
    api_release_worker(&api);
    json_decref(api.body);
    json_decref(api.changes);
}

static bool is_visit(const request_t *request) {
    return !code_is_reserved(slice_skip(request->path, 1)) && !request->is_on_metrics_port;
}

lane_outcome_t router_serve_in_lane(request_t *request, outbox_t *outbox, void *context) {
    log_enter_request();
    lane_outcome_t outcome = request->suspended || is_visit(request)
                                 ? visit_serve_in_lane(context, request, outbox)
                                 : VISIT_DECLINED;
    log_leave_request();
    return outcome;
}

static metric_t serve(request_t *request, void *context) {
    if (!is_visit(request)) {
        if (!dashboard_serve(context, request))
            serve_api(context, request);
        return METRIC_API_SECONDS;
    }
    /* A POST is a password form, or is passed on by a 307 or 308. */
    if (request->is_head || slice_is(request->method, "GET") || slice_is(request->method, "POST"))
        visit_serve(context, request);
    else
        reply_wrong_method(request, SLICE("GET, HEAD"));
    return METRIC_REDIRECT_SECONDS;
}

metric_t router_serve(request_t *request, void *context) {
    log_enter_request();
    metric_t timer = serve(request, context);
    log_leave_request();
    return timer;
}
