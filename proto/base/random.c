#include "proto/base/random.h"

#include <sodium.h>
#include <xxhash.h>

#include "proto/base/memory.h"

static uint64_t hash_seed;

/* This runs before main, so that no thread can use libsodium before it is initialised. */
__attribute__((constructor)) static void seed(void) {
    INVARIANT(sodium_init() >= 0);
    hash_seed = random_id();
}

slice_t random_bytes(arena_t *arena, size_t len) {
    char *bytes = arena_alloc(arena, len);
    randombytes_buf(bytes, len);
    return (slice_t){bytes, len};
}

slice_t random_token(arena_t *arena, size_t len) {
    static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char *token = arena_alloc(arena, len + 1);
    for (size_t i = 0; i < len; i++)
        token[i] = alphabet[randombytes_uniform(sizeof alphabet - 1)];
    return (slice_t){token, len};
}

uint64_t random_id(void) {
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    return id % INT64_MAX + 1;
}

uint64_t random_hash(slice_t bytes, uint64_t chain) {
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, hash_seed + chain);
}

uint64_t random_quick(void) {
    static _Thread_local uint64_t counter;
    counter = counter ? counter + 1 : random_id();
    return random_hash(slice_at(&counter, sizeof counter), 0);
}
