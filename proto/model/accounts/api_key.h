/* API keys. They are long and random, so a fast hash is enough to store them. */
#ifndef PROTO_MODEL_ACCOUNTS_API_KEY_H
#define PROTO_MODEL_ACCOUNTS_API_KEY_H

#include "proto/base/arena.h"

#define ADMIN_KEY_ID "admin"

/* "sw_", the key's id, "_" and its secret. */
slice_t api_key_generate(arena_t *arena);
/* The same form, with that id and a secret that follows from the seed. */
enum { API_KEY_SEED_BYTES = 16 };
slice_t api_key_derive(arena_t *arena, slice_t id, slice_t seed);
/* Empty unless it has that form. */
slice_t api_key_id_of(slice_t key);

slice_t api_key_hash(arena_t *arena, slice_t key);
/* In constant time. */
bool api_key_hashes_match(slice_t offered, slice_t hash);

#endif
