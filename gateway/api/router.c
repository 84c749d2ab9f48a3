#include "gateway/api/router.h"

#include <inttypes.h>

#include "gateway/api/auth.h"
#include "gateway/api/fields.h"
#include "gateway/api/shorten.h"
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

static status_t admit(api_t *api, const route_t *route) {
    bool is_open = route->access == ACCESS_PUBLIC;
    if (api->request->is_on_metrics_port) {
        is_open = is_for_monitoring(route);
        if (!is_open)
            return problem_set(api->problem, ST_NOT_FOUND,
                               "this port serves only /metrics, /healthz and /readyz");
    }
    api->operation.cluster = client_cluster(api->operation.gateway->client, api->arena);
    api->operation.caller.address = origin_of(api->operation.gateway, api->request).address;
    if (is_open)
        return ST_OK;
    TRY(auth_admit(api, route->access, route->scopes));
    return check_parameters(api, route);
}

static status_t run_route(api_t *api, const route_t *route) {
    TRY(admit(api, route));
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

static api_t api_of(gateway_t *gateway, request_t *request) {
    reply_header(request, "X-Request-Id", slice_of(log_request_id()));
    return (api_t){.request = request,
                   .arena = &request->arena,
                   .problem = &request->problem,
                   .operation = {.gateway = gateway,
                                 .arena = &request->arena,
                                 .problem = &request->problem,
                                 .now_ms = request->now_ms,
                                 .host = request->host}};
}

static bool logs_requests(const gateway_t *gateway) {
    return strcmp(gateway->settings->api_log, "on") == 0;
}

static void conclude(api_t *api, const route_t *route, status_t status) {
    request_t *request = api->request;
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
    if (route && logs_requests(api->operation.gateway))
        log_info("api", "%s %s %d %s %" PRId64 " ms", route->method, route->path,
                 request->status_sent, status_code(status), clock_wall_ms() - request->now_ms);
    api_release_worker(api);
    json_decref(api->body);
    json_decref(api->changes);
}

static void serve_api(gateway_t *gateway, request_t *request) {
    api_t api = api_of(gateway, request);
    const route_t *route = find_route(&api);
    conclude(&api, route, route ? run_unless_overloaded(&api, route) : request->problem.status);
}

typedef struct {
    api_t api;
    const route_t *route;
    const char *id;
    shortening_t shortening;
} lane_call_t;

/* A log that is not read would hold the lane up. */
static lane_outcome_t begin_in_lane(gateway_t *gateway, request_t *request, outbox_t *outbox) {
    lane_call_t *call = request->suspended = arena_alloc(&request->arena, sizeof *call);
    call->api = api_of(gateway, request);
    call->api.operation.must_not_wait = true;
    call->id = arena_string(&request->arena, slice_of(log_request_id()));
    call->route = find_route(&call->api);
    if (!call->route || call->route->handle != route_shorten || logs_requests(gateway) ||
        !gate_enter(&gateway->waiting_room, 0))
        return REQUEST_DECLINED;
    lane_outcome_t outcome = admit(&call->api, call->route) == ST_OK
                                 ? shortening_begin(&call->shortening, &call->api, outbox)
                                 : REQUEST_DECLINED;
    if (outcome == REQUEST_DECLINED) {
        gateway_end_waiting(gateway);
        json_decref(call->api.body);
    }
    return outcome;
}

static lane_outcome_t finish_from_lane(lane_call_t *call, bool may_wait) {
    if (!may_wait && !creation_has_succeeded(call->shortening.creation))
        return REQUEST_HANDED_OVER;
    log_resume_request(call->id);
    call->api.operation.must_not_wait = !may_wait;
    status_t status = shortening_finish(&call->shortening, &call->api);
    gateway_end_waiting(call->api.operation.gateway);
    conclude(&call->api, call->route, status);
    return REQUEST_ANSWERED;
}

static bool is_visit(const request_t *request) {
    return !code_is_reserved(slice_skip(request->path, 1)) && !request->is_on_metrics_port;
}

static lane_outcome_t serve_in_lane(gateway_t *gateway, request_t *request, outbox_t *outbox) {
    if (!slice_is(request->method, "POST"))
        return request->suspended || is_visit(request)
                   ? visit_serve_in_lane(gateway, request, outbox)
                   : REQUEST_DECLINED;
    return request->suspended ? finish_from_lane(request->suspended, !outbox)
                              : begin_in_lane(gateway, request, outbox);
}

lane_outcome_t router_serve_in_lane(request_t *request, outbox_t *outbox, void *context) {
    log_enter_request();
    lane_outcome_t outcome = serve_in_lane(context, request, outbox);
    log_leave_request();
    return outcome;
}

static metric_t serve(request_t *request, void *context) {
    if (!is_visit(request)) {
        if (!dashboard_serve(context, request))
            serve_api(context, request);
        return METRIC_API_SECONDS;
    }
    request->suits_lanes = true;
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
