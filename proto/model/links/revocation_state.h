/* What every region has said about revoking one link or host. States merge in any order to the same
 * result: revocations are united, and a lifting cancels only those that it saw. */
#ifndef PROTO_MODEL_LINKS_REVOCATION_STATE_H
#define PROTO_MODEL_LINKS_REVOCATION_STATE_H

#include "proto/model/links/revocation.h"

/* clang-format off */
/* A region's latest revocation. Its earlier ones were cancelled by that. */
#define REVOCATION_STATE_ENTRY_FIELDS(F, R) \
    F(R, 1, u64, region) \
    F(R, 2, revocation, revocation) \
    F(R, 3, author, cancelled) /* zeroed while it stands */
RECORD(revocation_state_entry, REVOCATION_STATE_ENTRY_FIELDS);
LIST(revocation_state_entry);

#define REVOCATION_STATE_FIELDS(F, R) \
    F(R, 1, revocation_state_entry_list, entries) /* by rising region */
RECORD(revocation_state, REVOCATION_STATE_FIELDS);
/* clang-format on */

/* Adds a revocation that this region has made or lifted. Either cancels all that are in force. */
revocation_state_t revocation_state_record(arena_t *arena, revocation_state_t self, unsigned region,
                                           const revocation_t *revocation);
revocation_state_t revocation_state_merge(arena_t *arena, revocation_state_t self,
                                          revocation_state_t other);

/* Returns the revocation in force that takes effect first, or else the last one to be lifted.
 * Zeroed for an empty state. */
revocation_t revocation_state_outcome(revocation_state_t self);

#endif
