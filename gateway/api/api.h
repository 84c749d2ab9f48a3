/* What the handler of a route is given. */
#ifndef GATEWAY_API_API_H
#define GATEWAY_API_API_H

#include "gateway/http/reply.h"
#include "gateway/service/operation.h"

/* How many long requests are running, in all and by a hash of their tenant. */
typedef struct {
    _Atomic int64_t total;
    _Atomic int64_t by_tenant[1024];
} streams_t;

typedef struct {
    request_t *request;
    streams_t *streams;
    operation_t operation;
    shared_cluster_t *held_cluster; /* what the operation's cluster points into */
    arena_t *arena;                 /* the request's */
    problem_t *problem;             /* likewise */
    slice_t argument; /* the path segment in the place of the route's {name}, not decoded */
    json_t *body;     /* after api_read_object; freed with the request */
    json_t *changes;  /* after api_find_changes; likewise */
    slice_t key_hash; /* of the caller's key */
    slice_t session;  /* the secret in the cookie that admitted the caller, if one did */
    bool has_failed_if_match;
    _Atomic int64_t *stream; /* after api_hold_worker: its tenant's count */
} api_t;

/* Either replies and returns ST_OK, or returns a refusal with its problem set. */
typedef status_t route_fn(api_t *api);

/* Reads the body, which must be a JSON object, into api->body. Unless `known` is NULL, it names the
 * fields that it may have, separated by spaces. */
status_t api_read_object(api_t *api, const char *known);
/* The same for a body that may be larger than BODY_MAX_BYTES. */
status_t api_read_large_object(api_t *api, const char *known, size_t max_bytes);

/* For a PATCH: keeps in api->changes the body's fields that differ from `shown`, which it takes, so
 * that a client may send back all that it read. Refuses a change to any but the `changeable`. */
status_t api_find_changes(api_t *api, json_t *shown, const char *changeable);
/* ST_CHANGED if there is an If-Match header that does not name this version. */
status_t api_check_if_match(api_t *api, uint64_t version);
/* Runs a read-and-write again when another write came in between, until If-Match rules that out. */
status_t api_retry_while_changed(api_t *api, route_fn *edit);

/* For a request that may run for long: ST_BUSY unless there is room for another, so that they never
 * take all the workers. The router lets go. */
status_t api_hold_worker(api_t *api);
void api_release_worker(api_t *api);

/* Frees the body. */
status_t api_reply_text(api_t *api, int status, buffer_t *body);

/* Leaves the number alone when the query does not have it. */
status_t api_number_parameter(api_t *api, const char *name, uint64_t min, uint64_t max,
                              uint64_t *number);
/* ?domain= as a filter on a list. */
status_t api_domain_filter(api_t *api, bool *is_given, slice_t *domain);

/* The link that the path and ?domain= name. */
status_t api_link_name(api_t *api, link_name_t *name);

/* The same for a domain and a code from a body or a query, which are not percent-encoded. */
status_t api_typed_link_name(api_t *api, slice_t domain, slice_t code, link_name_t *name);

#endif
