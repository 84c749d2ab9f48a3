/* The records that the directory keeps for one revocation. */
#ifndef STORAGE_DIRECTORY_REVOCATIONS_H
#define STORAGE_DIRECTORY_REVOCATIONS_H

#include "proto/model/links/revocation.h"
#include "storage/core/change.h"

/* The keys of the last revocation of that link or host, and of its revocation state. */
slice_t revocations_own_key(arena_t *arena, const revocation_t *self);
slice_t revocations_state_key(arena_t *arena, const revocation_t *self);
/* The key that sorts a settled revocation by when it leaves the set of recent ones. */
slice_t revocations_leaving_key(arena_t *arena, const revocation_t *self);

/* Replaces the rows of `before`, which is zeroed if there was none. */
void revocations_store(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after);
/* Adds the audit entry of that replacement. */
void revocations_audit(change_t *change, arena_t *arena, const revocation_t *before,
                       const revocation_t *after);

#endif
