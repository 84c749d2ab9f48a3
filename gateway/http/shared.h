/* What the event loops and the workers of one server share. */
#ifndef GATEWAY_HTTP_SHARED_H
#define GATEWAY_HTTP_SHARED_H

#include <stdatomic.h>

#include "gateway/http/backlog.h"
#include "gateway/http/handlers.h"
#include "gateway/http/permits.h"
#include "proto/base/settings.h"

typedef struct workers workers_t;

typedef struct {
    const settings_t *settings;
    metrics_t *metrics;
    http_handlers_t handlers;
    backlog_t *backlog;
    workers_t *workers;
    permits_t permits[VENUE_COUNT];

    _Atomic int64_t connections;
    _Atomic int64_t held_bytes; /* of requests and replies that wait on a loop */
    /* Times on the steady clock. */
    _Atomic int64_t full_until_ms; /* newcomers are waiting for a connection to end */
    _Atomic int64_t drain_ends_ms; /* 0 until it drains */
} http_shared_t;

bool http_wants_to_close(const http_shared_t *self);
/* That deadline, or the end of the drain if that comes first. */
int64_t http_within_drain(const http_shared_t *self, int64_t deadline_ms);
/* Whether more may be held for a client that is slow, or whose turn has not come. */
bool http_has_room(const http_shared_t *self);

/* Runs the handler, and counts its reply and its time. */
void http_serve(const http_shared_t *self, request_t *request);
void http_count_reply(const http_shared_t *self, const request_t *request);

#endif
