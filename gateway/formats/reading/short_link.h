/* The host and the code in another service's short link. */
#ifndef GATEWAY_FORMATS_READING_SHORT_LINK_H
#define GATEWAY_FORMATS_READING_SHORT_LINK_H

#include "proto/base/arena.h"

typedef struct {
    slice_t host; /* may be empty */
    slice_t code; /* not checked */
} short_link_t;

/* From "https://bit.ly/promo", "bit.ly/promo" or "promo". */
short_link_t short_link_split(arena_t *arena, slice_t text);
/* From a column of codes, where "v1.2/notes" has no host, and "/docs/" is "docs". */
short_link_t short_link_of_code(arena_t *arena, slice_t text);

#endif
