/* What the handler of a route is given. */
#ifndef GATEWAY_API_API_H
#define GATEWAY_API_API_H

#include "gateway/http/reply.h"
#include "gateway/links/operation.h"

typedef struct {
    request_t *request;
    operation_t operation;
    arena_t *arena;     /* the request's */
    problem_t *problem; /* likewise */
    slice_t argument;   /* the path segment in the place of the route's {name}, not decoded */
    json_t *body;       /* after api_read_object; freed with the request */
} api_t;

/* Either replies and returns ST_OK, or returns a refusal with its problem set. */
typedef status_t route_fn(api_t *api);

/* Reads the body, which must be a JSON object, into api->body. */
status_t api_read_object(api_t *api);

/* The link that the path and ?domain= name. */
status_t api_link_name(api_t *api, link_name_t *name);

#endif
