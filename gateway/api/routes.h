/* Every route but the redirect itself. */
#ifndef GATEWAY_API_ROUTES_H
#define GATEWAY_API_ROUTES_H

#include "gateway/api/api.h"

typedef enum {
    ACCESS_PUBLIC, /* the caller is not looked at */
    ACCESS_GUEST,  /* a key, or none where --guests allows */
    ACCESS_KEY,
    ACCESS_OPERATOR,
} access_t;

/* handler, method, path, access, query parameters beside domain and tenant_id */
/* clang-format off */
#define ROUTES(X) \
    X(route_home,        "GET",    "/",                     PUBLIC,   "") \
    X(route_health,      "GET",    "/healthz",              PUBLIC,   "") \
    X(route_readiness,   "GET",    "/readyz",               PUBLIC,   "") \
    X(route_metrics,     "GET",    "/metrics",              OPERATOR, "") \
    X(route_robots,      "GET",    "/robots.txt",           PUBLIC,   "") \
    X(route_favicon,     "GET",    "/favicon.ico",          PUBLIC,   "") \
    X(route_shorten,     "POST",   "/api/v1/shorten",       GUEST,    "") \
    X(route_get_link,    "GET",    "/api/v1/links/{code}",  KEY,      "") \
    X(route_link_stats,  "GET",    "/api/v1/links/{code}/stats", KEY, "from to interval") \
    X(route_delete_link, "DELETE", "/api/v1/links/{code}",  KEY,      "")
/* clang-format on */

#define ROUTE_AS_DECLARATION(handler, ...) route_fn handler;
ROUTES(ROUTE_AS_DECLARATION)

#endif
