#include "proto/model/api_key.h"

#include <sodium.h>

slice_t api_key_hash(arena_t *arena, slice_t key) {
    uint8_t *hash = arena_alloc(arena, crypto_generichash_BYTES);
    crypto_generichash(hash, crypto_generichash_BYTES, (const uint8_t *)key.ptr, key.len, NULL, 0);
    return slice_at(hash, crypto_generichash_BYTES);
}

bool api_key_matches(arena_t *arena, slice_t key, slice_t hash) {
    slice_t offered = api_key_hash(arena, key);
    return offered.len == hash.len && sodium_memcmp(offered.ptr, hash.ptr, hash.len) == 0;
}
