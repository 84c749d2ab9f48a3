/* What the checker remembers of the sites that it visits: when each host may next be asked, and
 * their robots.txt. Bounded; any thread may use it. */
#ifndef ACTORS_CHECKER_SITES_H
#define ACTORS_CHECKER_SITES_H

#include "proto/base/arena.h"

typedef struct sites sites_t;

sites_t *sites_new(int64_t pause_ms);
void sites_destroy(sites_t **self_p);

/* How long until the host's next free turn. */
int64_t sites_wait_ms(sites_t *self, slice_t host, int64_t now_ms);
/* The same, and the turn is the caller's. */
int64_t sites_take_turn(sites_t *self, slice_t host, int64_t now_ms);
/* No turn comes before then. */
void sites_keep_away(sites_t *self, slice_t host, int64_t until_ms);

/* A digest is kept for an hour. */
bool sites_recall_robots(sites_t *self, arena_t *arena, slice_t origin, int64_t now_ms,
                         slice_t *digest);
void sites_keep_robots(sites_t *self, slice_t origin, int64_t now_ms, slice_t digest);

#endif
