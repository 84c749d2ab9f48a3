/* The HTTP server: an event loop for each core, which owns the connections and answers visits and
 * plain creates, and civetweb's workers behind those for everything else. */
#ifndef GATEWAY_HTTP_SERVER_H
#define GATEWAY_HTTP_SERVER_H

#include "gateway/http/handlers.h"
#include "gateway/state/loop_backlog.h"
#include "proto/config/settings.h"

typedef struct http_server http_server_t;

/* The loops note in `backlog` when requests queue up. NULL on failure. */
http_server_t *http_server_start(const settings_t *settings, metrics_t *metrics,
                                 http_handlers_t handlers, backlog_t *backlog, problem_t *problem);
/* Accepts no more connections, and first finishes every request that has begun. A client that is
 * still sending or reading after --drain-ms is cut off. */
void http_server_stop(http_server_t **self_p);

#endif
