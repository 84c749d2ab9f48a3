/* The HTTP server: civetweb, with everything of its own but parsing switched off. */
#ifndef GATEWAY_HTTP_SERVER_H
#define GATEWAY_HTTP_SERVER_H

#include "gateway/http/lanes.h"
#include "proto/base/settings.h"

typedef struct http_server http_server_t;

/* Answers a request, and returns the histogram that its duration belongs in. */
typedef metric_t http_handler_fn(request_t *request, void *context);

typedef struct {
    char address[16];
    unsigned port;
} listen_address_t;

/* Reads HOST:PORT, :PORT or PORT; `flag` is for the error. */
status_t listen_address_parse(const char *flag, const char *text, listen_address_t *parsed,
                              problem_t *problem);

/* `quick_handler` and `backlog` are for lanes. NULL on failure. */
http_server_t *http_server_start(const settings_t *settings, metrics_t *metrics,
                                 http_handler_fn *handler, lane_handler_fn *quick_handler,
                                 void *context, backlog_t *backlog, problem_t *problem);
/* Finishes the requests that are under way first. */
void http_server_stop(http_server_t **self_p);

#endif
