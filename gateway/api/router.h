/* Sends each request to the redirect path or to its route, whose access rule it enforces. */
#ifndef GATEWAY_API_ROUTER_H
#define GATEWAY_API_ROUTER_H

#include "gateway/http/handlers.h"
#include "gateway/gateway.h"

http_handlers_t router_handlers(gateway_t *gateway);

#endif
