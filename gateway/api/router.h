/* Sends each request to the redirect path or to its route, whose access rule it enforces. */
#ifndef GATEWAY_API_ROUTER_H
#define GATEWAY_API_ROUTER_H

#include "gateway/http/server.h"

/* The context is the gateway. */
http_handler_fn router_serve;
/* A lane_handler_fn with the same context. */
bool router_serve_cached(request_t *request, void *context);

#endif
