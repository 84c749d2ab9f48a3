/* What the event loops and the workers of one server share. */
#ifndef GATEWAY_HTTP_SERVER_STATE_H
#define GATEWAY_HTTP_SERVER_STATE_H

#include <stdatomic.h>

#include "gateway/http/handlers.h"
#include "gateway/state/limits/permits.h"
#include "gateway/state/loop_backlog.h"
#include "proto/config/settings.h"

typedef struct workers workers_t;

typedef struct {
    const settings_t *settings;
    metrics_t *metrics;
    http_handlers_t handlers;
    backlog_t *backlog;
    workers_t *workers;
    permits_t permits[EXECUTOR_COUNT];
    permits_t turns; /* one for each subject of request_take_turn */

    _Atomic int64_t connections;
    _Atomic int64_t held_bytes; /* of requests and replies that wait on a loop */
    /* The same by a hash of their party, where that is known. */
    _Atomic int64_t held_by_party[4096];
    /* Times on the steady clock. */
    _Atomic int64_t full_until_ms; /* newcomers are waiting for a connection to end */
    _Atomic int64_t drain_ends_ms; /* 0 until it drains */
} server_state_t;

bool http_wants_to_close(const server_state_t *self);
/* That deadline, or the end of the drain if that comes first. */
int64_t http_within_drain(const server_state_t *self, int64_t deadline_ms);
bool http_drain_is_over(const server_state_t *self);

/* How much the loops may hold in all before they refuse more of each kind, in percent of
 * MEMORY_WAITING_REQUESTS. What anyone can send has the lowest limits, so that strangers cannot use
 * up the room of those who have a key. */
typedef enum {
    HELD_FOR_KEYLESS_BODIES = 25,
    HELD_FOR_HEADS = 75,
} held_limit_t;

/* Whether more may be held for a client that is slow, or whose turn has not come. */
bool http_has_room(const server_state_t *self, held_limit_t limit);
/* The same for a body with a key, or a reply, of a party whose other connections hold that much. It
 * may have about two thirds, so that there is room for the next. */
bool http_has_room_for_party(const server_state_t *self, int64_t held_bytes);
/* For a request whose headers or body have missed their deadline, or the end of the drain. */
status_t http_refuse_as_late(const server_state_t *self, request_t *request, const char *part);

/* Runs the handler, and counts its reply and its time. */
void http_serve(const server_state_t *self, request_t *request);
void http_count_reply(const server_state_t *self, const request_t *request);

#endif
