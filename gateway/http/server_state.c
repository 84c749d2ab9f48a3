#include "gateway/http/server_state.h"

#include "proto/base/clock.h"

bool http_wants_to_close(const server_state_t *self) {
    int64_t full_until_ms = self->full_until_ms;
    return self->drain_ends_ms || (full_until_ms && clock_steady_ms() < full_until_ms);
}

int64_t http_within_drain(const server_state_t *self, int64_t deadline_ms) {
    int64_t drain_ends_ms = self->drain_ends_ms;
    return drain_ends_ms && drain_ends_ms < deadline_ms ? drain_ends_ms : deadline_ms;
}

bool http_drain_is_over(const server_state_t *self) {
    return clock_steady_ms() >= http_within_drain(self, INT64_MAX);
}

bool http_has_room(const server_state_t *self, held_limit_t limit) {
    return self->held_bytes <
           (int64_t)(self->settings->memory.sizes[MEMORY_WAITING_REQUESTS] * limit / 100);
}

bool http_has_room_for_party(const server_state_t *self, int64_t held_bytes) {
    return self->held_bytes + held_bytes / 2 <
           (int64_t)self->settings->memory.sizes[MEMORY_WAITING_REQUESTS];
}

status_t http_refuse_as_late(const server_state_t *self, request_t *request, const char *part) {
    if (http_drain_is_over(self))
        return problem_set(&request->problem, ST_UNAVAILABLE,
                           "the server is stopping, and cannot wait for the %s; try again", part);
    return problem_set(&request->problem, ST_REQUEST_TIMEOUT, "the %s did not arrive in time",
                       part);
}

void http_count_reply(const server_state_t *self, const request_t *request) {
    if (request->status_sent >= 200)
        metric_add(self->metrics, METRIC_HTTP_2XX + (request->status_sent / 100 - 2), 1);
}

void http_serve(const server_state_t *self, request_t *request) {
    int64_t started_us = clock_steady_us();
    metric_t histogram = self->handlers.serve(self->handlers.context, request);
    if (request->is_deferred)
        return;
    metric_observe(self->metrics, histogram, clock_steady_us() - started_us);
    http_count_reply(self, request);
}
