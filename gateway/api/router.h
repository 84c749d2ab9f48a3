/* Sends each request to the redirect path or to its route, whose access rule it enforces. */
#ifndef GATEWAY_API_ROUTER_H
#define GATEWAY_API_ROUTER_H

#include "gateway/api/api.h"
#include "gateway/http/handlers.h"
#include "gateway/redirect/visit.h"

typedef struct {
    const service_t *service;
    const client_finder_t *client_finder;
    const visits_t *visits;
    bool has_dashboard;
    permits_t click_streams, transfers; /* see api_hold_worker */
    permits_t large_requests;           /* see api_await_memory */
} router_t;

/* Call it once. */
http_handlers_t router_handlers(router_t *router);

#endif
