/* Where a URL leads, spelled one way however it was written. */
#ifndef PROTO_SCREENING_LISTS_LOCATION_H
#define PROTO_SCREENING_LISTS_LOCATION_H

#include "proto/base/arena.h"

typedef struct {
    slice_t host;
    slice_t page; /* host, any unusual port, and path; empty for a bare host */
    struct {
        slice_t *items; /* "name=value", sorted, each once */
        size_t count;
    } parameters;
} location_t;

typedef struct {
    location_t *items;
    size_t count;
} location_list_t;

bool location_of_host(arena_t *arena, slice_t typed, location_t *location);
/* `typed` is a URL from after its "://". */
bool location_of_page(arena_t *arena, slice_t typed, location_t *location);

/* For a normalised URL: one location, or one for each recipient of a mailto, or none without a
 * host.
 */
location_list_t locations_of_url(arena_t *arena, slice_t url);

#endif
