/* Stored links depend on every detail here: another permutation would hand out used codes again. */
#include "proto/model/links/generated_code.h"

#include <assert.h>
#include <sodium.h>

#include "proto/base/buffer.h"
#include "proto/base/memory.h"

enum {
    BASE = 62,
    CASELESS_BASE = 36,
    LAST_CHOICES = 6, /* every residue has six or seven characters */
    LOW_HALVES = BASE * BASE * BASE,
    HIGH_HALVES = LAST_CHOICES * LOW_HALVES,
    ROUNDS = 8,
};

static_assert(GENERATED_CODE_IDS == (uint64_t)HIGH_HALVES * LOW_HALVES, "halves cover the IDs");
static_assert(GENERATED_CODE_KEY_BYTES == crypto_shorthash_KEYBYTES, "the key is SipHash's");

static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static unsigned caseless_value(unsigned digit) {
    return digit < CASELESS_BASE ? digit : digit - (BASE - CASELESS_BASE);
}

/* The region is hashed too, so that a code in one region tells nothing about another's. */
static uint64_t round_value(const uint8_t *key, unsigned region, unsigned round, uint64_t half) {
    char input[6] = {(char)region, (char)round};
    big_endian_write(input + 2, half, 4);
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, (const uint8_t *)input, sizeof input, key);
    return big_endian_read(slice_at(hash, sizeof hash));
}

/* A Feistel network whose halves add modulo their own sizes, so every result is in range. */
static uint64_t permute(const uint8_t *key, unsigned region, uint64_t id) {
    uint64_t high = id / LOW_HALVES;
    uint64_t low = id % LOW_HALVES;
    for (unsigned round = 0; round < ROUNDS; round += 2) {
        high = (high + round_value(key, region, round, low) % HIGH_HALVES) % HIGH_HALVES;
        low = (low + round_value(key, region, round + 1, high) % LOW_HALVES) % LOW_HALVES;
    }
    return high * LOW_HALVES + low;
}

static uint64_t unpermute(const uint8_t *key, unsigned region, uint64_t number) {
    uint64_t high = number / LOW_HALVES;
    uint64_t low = number % LOW_HALVES;
    for (unsigned round = ROUNDS; round > 0; round -= 2) {
        low = (low + LOW_HALVES - round_value(key, region, round - 1, high) % LOW_HALVES) %
              LOW_HALVES;
        high = (high + HIGH_HALVES - round_value(key, region, round - 2, low) % HIGH_HALVES) %
               HIGH_HALVES;
    }
    return high * LOW_HALVES + low;
}

/* The low six Base62 digits are written out; the rest of the number picks the last character. */
static slice_t spell(arena_t *arena, uint64_t number, unsigned region) {
    char code[GENERATED_CODE_LENGTH];
    unsigned sum = 0;
    for (size_t i = GENERATED_CODE_LENGTH - 1; i-- > 0; number /= BASE) {
        unsigned digit = (unsigned)(number % BASE);
        code[i] = alphabet[digit];
        sum += caseless_value(digit);
    }
    unsigned last = 0;
    while ((sum + caseless_value(last)) % REGION_COUNT != region || number-- > 0)
        last++;
    code[GENERATED_CODE_LENGTH - 1] = alphabet[last];
    return arena_copy(arena, slice_at(code, sizeof code));
}

/* The reverse of `spell`. */
static bool read_number(slice_t code, unsigned region, uint64_t *number) {
    unsigned digits[GENERATED_CODE_LENGTH], sum = 0;
    if (code.len != GENERATED_CODE_LENGTH)
        return false;
    for (size_t i = 0; i < GENERATED_CODE_LENGTH; i++) {
        const char *found = memchr(alphabet, code.ptr[i], BASE);
        if (!found)
            return false;
        digits[i] = (unsigned)(found - alphabet);
        sum += caseless_value(digits[i]);
    }
    unsigned last = digits[GENERATED_CODE_LENGTH - 1];
    *number = 0;
    for (unsigned other = 0; other < last; other++)
        *number += caseless_value(other) % REGION_COUNT == caseless_value(last) % REGION_COUNT;
    for (size_t i = 0; i < GENERATED_CODE_LENGTH - 1; i++)
        *number = *number * BASE + digits[i];
    return sum % REGION_COUNT == region && *number < GENERATED_CODE_IDS;
}

bool generated_code_to_id(slice_t code, const uint8_t key[GENERATED_CODE_KEY_BYTES],
                          unsigned region, uint64_t *id) {
    uint64_t number;
    if (!read_number(code, region, &number))
        return false;
    *id = unpermute(key, region, number);
    return true;
}

slice_t derived_code_key(arena_t *arena, slice_t hash_key) {
    uint8_t *key = arena_alloc(arena, GENERATED_CODE_KEY_BYTES);
    crypto_generichash(key, GENERATED_CODE_KEY_BYTES, (const uint8_t *)hash_key.ptr, hash_key.len,
                       NULL, 0);
    return slice_at(key, GENERATED_CODE_KEY_BYTES);
}

slice_t generated_code_of_id(arena_t *arena, const uint8_t key[GENERATED_CODE_KEY_BYTES],
                             uint64_t id, unsigned region) {
    INVARIANT(id < GENERATED_CODE_IDS && region < REGION_COUNT);
    return spell(arena, permute(key, region, id), region);
}

slice_t generated_code_of_hash(arena_t *arena, uint64_t hash, unsigned region) {
    return spell(arena, hash % GENERATED_CODE_IDS, region % REGION_COUNT);
}
