/* Sends each request to the redirect path or to its route, whose access rule it enforces. */
#ifndef GATEWAY_API_ROUTER_H
#define GATEWAY_API_ROUTER_H

#include "gateway/http/server.h"

/* The context is the gateway. */
http_handler_fn router_serve;
lane_handler_fn router_serve_in_lane;

#endif
