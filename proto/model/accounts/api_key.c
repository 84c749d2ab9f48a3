#include "proto/model/accounts/api_key.h"

#include <sodium.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"

#define PREFIX "sw_"

enum { ID_LENGTH = 10, SECRET_LENGTH = 32 };

slice_t api_key_generate(arena_t *arena) {
    return arena_printf(arena, PREFIX "%s_%s", random_token(arena, ID_LENGTH).ptr,
                        random_token(arena, SECRET_LENGTH).ptr);
}

slice_t api_key_derive(arena_t *arena, slice_t id, slice_t seed) {
    INVARIANT(seed.len == API_KEY_SEED_BYTES);
    char secret[SECRET_LENGTH + 1];
    _Static_assert(2 * API_KEY_SEED_BYTES == SECRET_LENGTH, "a byte makes two hex digits");
    sodium_bin2hex(secret, sizeof secret, (const uint8_t *)seed.ptr, seed.len);
    return arena_printf(arena, PREFIX "%.*s_%s", SLICE_ARG(id), secret);
}

slice_t api_key_id_of(slice_t key) {
    const slice_t prefix = SLICE(PREFIX);
    bool has_form =
        slice_starts_with(key, prefix) && key.len == prefix.len + ID_LENGTH + 1 + SECRET_LENGTH;
    return has_form ? slice_at(key.ptr + prefix.len, ID_LENGTH) : SLICE("");
}

slice_t api_key_hash(arena_t *arena, slice_t key) {
    uint8_t *hash = arena_alloc(arena, crypto_generichash_BYTES);
    crypto_generichash(hash, crypto_generichash_BYTES, (const uint8_t *)key.ptr, key.len, NULL, 0);
    return slice_at(hash, crypto_generichash_BYTES);
}

bool api_key_hashes_match(slice_t offered, slice_t hash) {
    return offered.len == hash.len && sodium_memcmp(offered.ptr, hash.ptr, hash.len) == 0;
}
