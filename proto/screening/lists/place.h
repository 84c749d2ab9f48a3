/* Where a URL leads, spelled one way however it was written. */
#ifndef PROTO_SCREENING_LISTS_PLACE_H
#define PROTO_SCREENING_LISTS_PLACE_H

#include "proto/base/arena.h"

typedef struct {
    slice_t host;
    slice_t page; /* host, any unusual port, and path; empty for a bare host */
    struct {
        slice_t *items; /* "name=value", sorted, each once */
        size_t count;
    } parameters;
} place_t;

typedef struct {
    place_t *items;
    size_t count;
} place_list_t;

bool place_of_host(arena_t *arena, slice_t typed, place_t *place);
/* `typed` is a URL from after its "://". */
bool place_of_page(arena_t *arena, slice_t typed, place_t *place);

/* For a normalised URL: one place, or one for each recipient of a mailto, or none without a host.
 */
place_list_t places_of_url(arena_t *arena, slice_t url);

#endif
