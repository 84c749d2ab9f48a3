/* Seven-character codes. The last character makes the code's characters, read without case as
 * base-36 digits, sum to the region number modulo 9. */
#ifndef PROTO_MODEL_GENERATED_CODE_H
#define PROTO_MODEL_GENERATED_CODE_H

#include "proto/base/arena.h"

enum { GENERATED_CODE_LENGTH = 7, GENERATED_CODE_KEY_BYTES = 16, REGION_COUNT = 9 };

/* How many IDs a region has: 6 * 62^6. */
#define GENERATED_CODE_IDS (UINT64_C(6) * 56800235584)

/* The code of an ID below GENERATED_CODE_IDS, through a permutation under `key`: different IDs give
 * different codes. Callers skip the few results that are code_is_reserved. */
slice_t generated_code_of_id(arena_t *arena, const uint8_t key[GENERATED_CODE_KEY_BYTES],
                             uint64_t id, unsigned region);

/* A code of that region, picked by a uniformly distributed 64-bit hash. */
slice_t generated_code_of_hash(arena_t *arena, uint64_t hash, unsigned region);

#endif
