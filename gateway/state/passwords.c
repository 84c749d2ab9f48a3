#include "gateway/state/passwords.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "proto/base/semaphore.h"

enum {
    MEMORY_KIB = 19 * 1024,
    PASSES = 2,
    /* The most that a stored hash may ask for. */
    STORED_MAX_MEMORY_KIB = 64 * 1024,
    STORED_MAX_PASSES = 8,
    STORED_MAX_LANES = 8,
    RUNNING_MAX = 2,
    WAITING_MAX = 24,
    TIMEOUT_MS = 3000,
    /* Composing makes text at most about three times shorter. */
    TYPED_MAX_BYTES = 4 * PASSWORD_MAX_BYTES,
};

static semaphore_t semaphore = SEMAPHORE(RUNNING_MAX, WAITING_MAX);

typedef struct {
    char bytes[PASSWORD_MAX_BYTES];
    size_t len;
} composed_t;

/* False for what cannot be a password. */
static bool compose(slice_t typed, composed_t *composed) {
    if (!typed.len || typed.len > TYPED_MAX_BYTES)
        return false;
    utf8proc_uint8_t *bytes;
    utf8proc_ssize_t len =
        utf8proc_map((const utf8proc_uint8_t *)typed.ptr, (utf8proc_ssize_t)typed.len, &bytes,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (len < 0)
        return false;
    composed->len = (size_t)len;
    bool fits = composed->len <= sizeof composed->bytes;
    if (fits)
        memcpy(composed->bytes, bytes, composed->len);
    free(bytes);
    return fits;
}

static status_t refuse_busy(problem_t *problem) {
    return problem_set(problem, ST_BUSY,
                       "Too many passwords are being checked at once. Try again in a moment.");
}

static status_t refuse_memory(problem_t *problem) {
    return problem_set(problem, ST_BUSY,
                       "There is not enough memory to hash a password. Try again in a moment.");
}

status_t password_hash(arena_t *arena, slice_t password, slice_t *hash, problem_t *problem) {
    composed_t composed;
    if (!compose(password, &composed))
        return problem_blame(problem, "password",
                             problem_set(problem, ST_INVALID_FIELD,
                                         "A password must be 1 to %d bytes of UTF-8 text.",
                                         PASSWORD_MAX_BYTES));
    if (!semaphore_acquire(&semaphore, TIMEOUT_MS))
        return refuse_busy(problem);
    char text[crypto_pwhash_argon2id_STRBYTES];
    int failed = crypto_pwhash_argon2id_str(text, composed.bytes, composed.len, PASSES,
                                            (size_t)MEMORY_KIB * 1024);
    semaphore_release(&semaphore);
    if (failed)
        return refuse_memory(problem);
    *hash = arena_copy(arena, slice_of(text));
    return ST_OK;
}

static bool take_cost(slice_t *rest, slice_t label, char end, uint64_t most) {
    slice_t cost = slice_cut(rest, end);
    uint64_t number;
    return slice_starts_with(cost, label) && slice_to_u64(slice_skip(cost, label.len), &number) &&
           number <= most;
}

/* Copies a hash that is well-formed and affordable to `text`, with a terminator. */
static bool read_hash(slice_t hash, char text[crypto_pwhash_argon2id_STRBYTES]) {
    if (hash.len >= crypto_pwhash_argon2id_STRBYTES || slice_has(hash, '\0'))
        return false;
    *slice_copy_to(text, hash) = '\0';
    return take_cost(&hash, SLICE("$argon2id$v=19$m="), ',', STORED_MAX_MEMORY_KIB) &&
           take_cost(&hash, SLICE("t="), ',', STORED_MAX_PASSES) &&
           take_cost(&hash, SLICE("p="), '$', STORED_MAX_LANES) &&
           crypto_pwhash_argon2id_str_needs_rehash(text, PASSES, (size_t)MEMORY_KIB * 1024) >= 0;
}

bool password_hash_is_ours(slice_t hash) {
    char text[crypto_pwhash_argon2id_STRBYTES] = {0};
    return read_hash(hash, text) &&
           crypto_pwhash_argon2id_str_needs_rehash(text, PASSES, (size_t)MEMORY_KIB * 1024) == 0;
}

status_t password_verify(slice_t password, slice_t hash, bool *matches, problem_t *problem) {
    *matches = false;
    char text[crypto_pwhash_argon2id_STRBYTES] = {0};
    if (!read_hash(hash, text))
        return problem_set(problem, ST_CORRUPT,
                           "The link's stored password cannot be checked. Its owner must set the "
                           "password again.");
    composed_t composed;
    if (!compose(password, &composed))
        return ST_OK;
    if (!semaphore_acquire(&semaphore, TIMEOUT_MS))
        return refuse_busy(problem);
    errno = 0;
    *matches = crypto_pwhash_argon2id_str_verify(text, composed.bytes, composed.len) == 0;
    bool lacked_memory = !*matches && errno == ENOMEM;
    semaphore_release(&semaphore);
    return lacked_memory ? refuse_memory(problem) : ST_OK;
}
