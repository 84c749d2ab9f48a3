/* The records that the directory keeps for one revocation. */
#ifndef STORAGE_DIRECTORY_REVOCATIONS_H
#define STORAGE_DIRECTORY_REVOCATIONS_H

#include "proto/model/links/revocation.h"
#include "storage/core/change.h"

/* Of the last revocation of that link or host. */
slice_t revocations_own_key(arena_t *arena, const revocation_t *self);
slice_t revocations_state_key(arena_t *arena, const revocation_t *self);
/* Of a settled one, in the order in which they leave the set. */
slice_t revocations_leaving_key(arena_t *arena, const revocation_t *self);

/* Replaces the rows of `before`, which is zeroed if there was none. */
void revocations_store(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after);
/* Adds the audit entry of that replacement. */
void revocations_audit(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after);

#endif
