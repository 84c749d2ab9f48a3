/* A reader's place in the click log, which it reads with CLICKS_READ from `entry` on. That log is
 * numbered by entry, has no epochs and no copy, so it needs no log_follower. */
#ifndef PROTO_CLIENT_CLICK_CURSOR_H
#define PROTO_CLIENT_CLICK_CURSOR_H

#include "proto/wire/click_batch.h"
#include "proto/wire/click_messages.h"

/* After `passed` clicks of that entry. Zeroed is the start. */
typedef struct {
    uint64_t entry;
    uint64_t passed;
} click_cursor_t;

/* Returns false to stop after this click. */
typedef bool click_visit_fn(void *context, const click_batch_t *batch, const click_t *click);

/* Visits the excerpt's clicks that come after the cursor, moving it past each one first. Gives
 * ST_CORRUPT, without a problem, at an entry that cannot be read. */
status_t click_cursor_advance(click_cursor_t *self, arena_t *arena, const log_excerpt_t *excerpt,
                              click_visit_fn *visit, void *context);

#endif
