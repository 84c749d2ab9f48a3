/* A web page's title. */
#ifndef ACTORS_CHECKER_TITLE_H
#define ACTORS_CHECKER_TITLE_H

#include "proto/base/arena.h"

/* One line of UTF-8 that fits a link; empty if there is none. The page may be cut short. */
slice_t title_of_page(arena_t *arena, slice_t content_type, slice_t page);

#endif
