/* A request's parameters, from its query and from a urlencoded or multipart body. Pure functions of
 * bytes: civetweb's own form handling has flaws that a client can reach. */
#ifndef GATEWAY_API_YOURLS_FORM_H
#define GATEWAY_API_YOURLS_FORM_H

#include "proto/base/status.h"
#include "proto/model/url/query.h"

#define YOURLS_PATH "/yourls-api.php"

enum { FORM_MAX_FIELDS = 64 };

/* A zeroed form_t is empty and ready. Its fields may point into the bytes that were read. */
typedef struct {
    query_parameter_t *items;
    size_t count;
} form_t;

/* These add to the form. Every value is UTF-8, and no refusal repeats one, as it may be a key. */
status_t form_add_urlencoded(form_t *self, arena_t *arena, slice_t text, problem_t *problem);
/* A body is taken to be urlencoded unless its type is multipart/form-data. */
status_t form_add_body(form_t *self, arena_t *arena, slice_t content_type, slice_t body,
                       problem_t *problem);

/* The last value of that name, as in PHP; empty when there is none. */
slice_t form_get(const form_t *self, const char *name);
/* The API key, which is sent as `signature` or else as `password`. */
slice_t form_key(const form_t *self);

#endif
