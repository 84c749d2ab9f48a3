#include "gateway/state/limits/limiter.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

enum { SETS = 4096, WAYS = 8, STRIPES = 64 };

/* A token has this many parts, so that a millisecond adds a whole number of them: per_minute. */
#define TOKEN_PARTS MINUTE_MS
/* Keeps every number of parts far from overflowing. */
#define TOKENS_MAX INT64_C(1000000000000)

/* A bucket counts the tokens spent, so zeroed memory is a full bucket, like one never used. */
typedef struct {
    uint64_t hash;
    int64_t spent; /* in parts */
    int64_t at_ms;
} bucket_t;

typedef struct {
    bucket_t ways[WAYS];
} set_t;

struct limiter {
    int64_t per_minute;
    set_t *sets; /* NULL when there is no limit */
    pthread_mutex_t locks[STRIPES];
};

static int64_t bounded(int64_t tokens) {
    if (tokens < 0)
        return 0;
    return tokens < TOKENS_MAX ? tokens : TOKENS_MAX;
}

limiter_t *limiter_new(int64_t per_minute) {
    limiter_t *self = memory_new(sizeof *self);
    self->per_minute = bounded(per_minute);
    for (size_t i = 0; i < STRIPES; i++)
        pthread_mutex_init(&self->locks[i], NULL);
    if (self->per_minute) {
        /* Unlike calloc's, these pages are sure to cost nothing until they are written. */
        self->sets = mmap(NULL, SETS * sizeof(set_t), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        INVARIANT(self->sets != MAP_FAILED);
    }
    return self;
}

void limiter_destroy(limiter_t **self_p) {
    limiter_t *self = *self_p;
    if (!self)
        return;
    if (self->sets)
        munmap(self->sets, SETS * sizeof(set_t));
    for (size_t i = 0; i < STRIPES; i++)
        pthread_mutex_destroy(&self->locks[i]);
    free(self);
    *self_p = NULL;
}

/* Threads read the clock before they get the lock, so `now_ms` can be a little in the past. */
static bucket_t refilled(const limiter_t *self, bucket_t bucket, int64_t now_ms) {
    int64_t elapsed_ms = now_ms - bucket.at_ms;
    if (!bucket.spent || elapsed_ms > bucket.spent / self->per_minute)
        return (bucket_t){.hash = bucket.hash, .at_ms = now_ms};
    if (elapsed_ms > 0) {
        bucket.spent -= elapsed_ms * self->per_minute;
        bucket.at_ms = now_ms;
    }
    return bucket;
}

static bucket_t *find_own_or_fullest(const limiter_t *self, set_t *set, uint64_t hash,
                                     int64_t now_ms) {
    for (size_t i = 0; i < WAYS; i++)
        if (set->ways[i].hash == hash)
            return &set->ways[i];
    bucket_t *fullest = set->ways;
    int64_t least_spent = INT64_MAX;
    for (size_t i = 0; i < WAYS && least_spent; i++) {
        int64_t spent = refilled(self, set->ways[i], now_ms).spent;
        if (spent < least_spent) {
            fullest = &set->ways[i];
            least_spent = spent;
        }
    }
    return fullest;
}

/* A copy of a key's bucket, refilled, and the place where it belongs. Its stripe is locked. */
typedef struct {
    bucket_t bucket;
    bucket_t *place;
    pthread_mutex_t *lock;
} found_t;

static found_t lock_bucket(limiter_t *self, slice_t key, int64_t now_ms) {
    uint64_t hash = random_hash(key, 0);
    pthread_mutex_t *lock = &self->locks[hash % SETS % STRIPES];
    pthread_mutex_lock(lock);
    bucket_t *place = find_own_or_fullest(self, &self->sets[hash % SETS], hash, now_ms);
    return (found_t){
        refilled(self, place->hash == hash ? *place : (bucket_t){.hash = hash}, now_ms), place,
        lock};
}

static int64_t time_to_gain_ms(const limiter_t *self, int64_t parts) {
    return parts > 0 ? (parts + self->per_minute - 1) / self->per_minute : 0;
}

/* If the key's bucket holds `needed` tokens, takes `taken` from it, which may be negative. Returns
 * the wait otherwise. */
static int64_t exchange(limiter_t *self, slice_t key, int64_t needed, int64_t taken,
                        int64_t now_ms) {
    if (!self->sets)
        return 0;
    found_t found = lock_bucket(self, key, now_ms);
    bucket_t bucket = found.bucket;
    int64_t lacking = needed ? bucket.spent - (self->per_minute - needed) * TOKEN_PARTS : 0;
    if (lacking <= 0 && (taken > 0 || found.place->hash == bucket.hash)) {
        bucket.spent += taken * TOKEN_PARTS;
        if (bucket.spent < 0)
            bucket.spent = 0;
        *found.place = bucket;
    }
    pthread_mutex_unlock(found.lock);
    return time_to_gain_ms(self, lacking);
}

int64_t limiter_borrow(limiter_t *self, slice_t key, int64_t most_ms, int64_t now_ms) {
    if (!self->sets)
        return 0;
    found_t found = lock_bucket(self, key, now_ms);
    int64_t capacity = self->per_minute * TOKEN_PARTS;
    int64_t debt = found.bucket.spent + TOKEN_PARTS - capacity;
    if (debt > most_ms * self->per_minute)
        debt = most_ms * self->per_minute;
    found.bucket.spent = capacity + debt;
    *found.place = found.bucket;
    pthread_mutex_unlock(found.lock);
    return time_to_gain_ms(self, debt);
}

int64_t limiter_take(limiter_t *self, slice_t key, int64_t count, int64_t now_ms) {
    count = bounded(count);
    return exchange(self, key, count < self->per_minute ? count : self->per_minute, count, now_ms);
}

int64_t limiter_peek(limiter_t *self, slice_t key, int64_t now_ms) {
    return exchange(self, key, 1, 0, now_ms);
}

void limiter_refund(limiter_t *self, slice_t key, int64_t count, int64_t now_ms) {
    exchange(self, key, 0, -bounded(count), now_ms);
}
