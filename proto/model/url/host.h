/* Host names and addresses, read as the WHATWG URL standard reads them. */
#ifndef PROTO_MODEL_URL_HOST_H
#define PROTO_MODEL_URL_HOST_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

/* The lower-case ASCII form of a host without its port, or ST_INVALID_URL with the cause. A name
 * keeps its final dot, IPv4 comes as four decimals, and IPv6 in brackets. Stricter than the
 * standard about empty labels and about what browsers disagree on. A canonical name is not copied.
 */
status_t host_canonical(arena_t *arena, slice_t typed, slice_t *host, problem_t *problem);

/* A canonical host with its punycode labels in Unicode, or as it is when they cannot be read. */
slice_t host_readable(arena_t *arena, slice_t host);

/* Whether a canonical host can be on the internet, rather than on the visitor's own machine or
 * network. Names are not resolved. Names and addresses kept for documentation count as public. */
bool host_is_public(slice_t host);

/* A name with a final dot is the same site as the name without it. */
slice_t host_without_final_dot(slice_t host);

/* The one spelling of a canonical host that revocations and lists use: without a final dot, and as
 * IPv4 if it is such an address inside IPv6. */
slice_t host_as_site(arena_t *arena, slice_t host);

/* What follows the last dot, a final dot aside; the whole host when it has a single label. */
slice_t host_last_label(slice_t host);

#endif
