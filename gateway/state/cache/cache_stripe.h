/* One stripe of the cache: a hash table and the queues that decide what is evicted. The caller
 * holds the stripe's lock. */
#ifndef GATEWAY_STATE_CACHE_CACHE_STRIPE_H
#define GATEWAY_STATE_CACHE_CACHE_STRIPE_H

#include <sys/queue.h>

#include "proto/config/metrics.h"
#include "proto/model/links/link.h"

typedef enum { QUEUE_PROBATION, QUEUE_MAIN, QUEUE_MISSES, QUEUE_COUNT } queue_id_t;

typedef struct cache_entry {
    struct cache_entry *next_in_bucket;
    TAILQ_ENTRY(cache_entry) in_queue;
    uint64_t hash; /* the same for every spelling */
    uint64_t index;
    int64_t filled_at_ms;
    uint32_t generation;
    uint32_t value_len;
    uint16_t slot, domain_len, code_len;
    uint8_t queue;
    uint8_t uses;
    char bytes[]; /* domain, code, value */
} cache_entry_t;

typedef struct {
    cache_entry_t **buckets;
    size_t bucket_count;
    size_t entry_count;
    size_t max_bytes;
    metrics_t *metrics;
    struct {
        TAILQ_HEAD(, cache_entry) entries;
        size_t bytes;
    } queues[QUEUE_COUNT];
} cache_stripe_t;

void stripe_init(cache_stripe_t *self, size_t max_bytes, metrics_t *metrics);
void stripe_clear(cache_stripe_t *self);
void stripe_free(cache_stripe_t *self);

cache_entry_t *stripe_find(const cache_stripe_t *self, uint64_t hash, const link_name_t *name);
slice_t stripe_use(cache_entry_t *entry);

/* Replaces any entry of that name, evicting as needed. `stamp` gives the hash, index, time,
 * generation, slot and queue. */
void stripe_put(cache_stripe_t *self, const cache_entry_t *stamp, const link_name_t *name,
                slice_t value);

/* Removes the entries with that hash that were read before `index`. */
void stripe_invalidate(cache_stripe_t *self, uint64_t hash, uint64_t index);

#endif
