/* Seven-character codes. The last character makes the code's characters, read without case as
 * base-36 digits, sum to the region number modulo 9. */
#ifndef PROTO_MODEL_LINKS_GENERATED_CODE_H
#define PROTO_MODEL_LINKS_GENERATED_CODE_H

#include "proto/base/arena.h"

enum { GENERATED_CODE_LENGTH = 7, GENERATED_CODE_KEY_BYTES = 16, REGION_COUNT = 9 };

/* How many IDs a region has: 6 * 62^6. */
#define GENERATED_CODE_IDS (UINT64_C(6) * 56800235584)

/* The code of an ID below GENERATED_CODE_IDS, through a permutation under `key`: different IDs give
 * different codes. Callers skip the few results that are code_is_reserved. */
slice_t generated_code_of_id(arena_t *arena, const uint8_t key[GENERATED_CODE_KEY_BYTES],
                             uint64_t id, unsigned region);

/* The ID that has that code. False when the code is none of that region's. */
bool generated_code_to_id(slice_t code, const uint8_t key[GENERATED_CODE_KEY_BYTES],
                          unsigned region, uint64_t *id);

/* Codes that follow from a hash of their request take only this many IDs, under a key of their own.
 * So they can be told from other text of the same shape, which a restore needs (lost_codes.h). */
#define DERIVED_CODE_IDS (UINT64_C(1) << 33)
/* That key, from the deployment's hash key. */
slice_t derived_code_key(arena_t *arena, slice_t hash_key);

/* Any code of that region, picked by a uniformly distributed 64-bit hash. Links that were stored
 * under version 1 have their derived codes from this. */
slice_t generated_code_of_hash(arena_t *arena, uint64_t hash, unsigned region);

#endif
