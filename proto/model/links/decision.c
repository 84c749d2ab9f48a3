#include "proto/model/links/decision.h"

#include <sodium.h>

static const char *const verdict_names[] = {"pending", "revoked", "cleared", "blocked"};

/* The hash is cryptographic, so that nobody can craft a URL which inherits another's clearance. */
uint64_t decision_number(arena_t *arena, slice_t feed, slice_t url) {
    slice_t both = arena_printf(arena, "%.*s\n%.*s", SLICE_ARG(feed), SLICE_ARG(url));
    uint8_t hash[crypto_generichash_BYTES_MIN];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)both.ptr, both.len, NULL, 0);
    return big_endian_read(slice_at(hash, DECISION_NUMBER_BYTES));
}

const char *verdict_name(uint64_t verdict) {
    return verdict_names[verdict < COUNT_OF(verdict_names) ? verdict : VERDICT_PENDING];
}

bool verdict_named(slice_t name, uint64_t *verdict) {
    for (*verdict = VERDICT_PENDING; *verdict <= VERDICT_CLEARED; ++*verdict)
        if (slice_is(name, verdict_names[*verdict]))
            return true;
    return false;
}
