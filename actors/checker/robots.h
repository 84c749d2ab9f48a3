/* The Robots Exclusion Protocol, RFC 9309. */
#ifndef ACTORS_CHECKER_ROBOTS_H
#define ACTORS_CHECKER_ROBOTS_H

#include "proto/base/arena.h"

#define ROBOT_NAME "ShortwireBot"

/* The Allow and Disallow lines of a robots.txt that apply to us, in a form for robots_allow. */
slice_t robots_parse(arena_t *arena, slice_t file);

/* `target` is a path with its query. */
bool robots_allow(arena_t *arena, slice_t rules, slice_t target);

#endif
