/* Destinations: what is accepted, and the bytes that are stored and sent. */
#ifndef PROTO_MODEL_URL_URL_H
#define PROTO_MODEL_URL_URL_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

enum { URL_MAX_BYTES = 2048 };

typedef struct {
    bool public_hosts_only; /* for guests: no private, loopback or intranet hosts */
    slice_t app_schemes;    /* comma-separated, allowed beside http, https, mailto and tel */
} url_policy_t;

/* Gives the printable ASCII form that takes a browser where `typed` would have, or ST_INVALID_URL
 * with the cause. A clean URL comes back byte for byte, the case of its host included, and
 * normalising twice changes nothing. The result is a copy in the arena. */
status_t url_normalise(arena_t *arena, slice_t typed, const url_policy_t *policy, slice_t *url,
                       problem_t *problem);

/* Whether url_normalise could have given these bytes under some policy. Shards ask this of every
 * destination, whoever sent it. */
bool url_is_storable(slice_t url);

/* Whether this may be listed in app_schemes: a well-formed scheme, without its ":", and not one
 * that runs code or reads the visitor's own data (javascript, data, file and the like). */
bool url_scheme_can_be_allowed(slice_t scheme);

typedef struct {
    slice_t scheme;   /* lower case */
    slice_t host;     /* canonical, as from host_canonical, but without a final dot */
    unsigned port;    /* the scheme's default when none is written */
    slice_t path;     /* as a browser would request it: from "/", dot segments resolved */
    slice_t query;    /* without the "?" */
    slice_t fragment; /* without the "#" */
} url_parts_t;

/* Splits a normalised URL; false unless it is http or https. */
bool url_split(arena_t *arena, slice_t url, url_parts_t *parts);

/* Whether a normalised URL names the machine of whoever opens it. */
bool url_is_loopback(arena_t *arena, slice_t url);

#endif
