/* An audit entry of a link as a difference: its `before` and `after` leave out the texts, lists and
 * single rules that the change did not touch. They can be put back from the link as it was after
 * the change. Numbers and flags are small, and always stay. */
#ifndef STORAGE_AUDIT_DIFFERENCES_H
#define STORAGE_AUDIT_DIFFERENCES_H

#include "proto/model/links/link.h"

/* Empties in both what they have in common. */
void difference_reduce(arena_t *arena, link_t *before, link_t *after);
/* Fills that in again from `whole`, the link after the change. What that lacks stays left out. */
void difference_restore(arena_t *arena, link_t *before, link_t *after, const link_t *whole);

#endif
