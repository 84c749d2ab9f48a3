/* Unpredictable values. */
#ifndef PROTO_BASE_RANDOM_H
#define PROTO_BASE_RANDOM_H

#include "proto/base/arena.h"

slice_t random_bytes(arena_t *arena, size_t len);
/* Letters and digits only, so that it can be typed, double-clicked and put in a URL. */
slice_t random_token(arena_t *arena, size_t len);
/* Between 1 and 2^63 - 1. */
uint64_t random_id(void);
/* Evenly spread and cheap, but not for secrets. */
uint64_t random_quick(void);
/* A fast hash for tables in memory, seeded per process so that clients cannot aim at a bucket.
 * Pass an earlier result as `chain` to hash several parts. */
uint64_t random_hash(slice_t bytes, uint64_t chain);

#endif
