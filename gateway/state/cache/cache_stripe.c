#include "gateway/state/cache/cache_stripe.h"

#include <stdlib.h>

enum {
    FIRST_BUCKETS = 16,
    MAX_USES = 3,
    CACHE_LINE = 64,
    USUAL_ENTRY_BYTES = 256,
    /* malloc's header and this entry's share of the buckets. */
    OVERHEAD_BYTES = 48,
    PROBATION_SHARE = 10,
    MISSES_SHARE = 20,
};

static size_t cost_of(const cache_entry_t *entry) {
    return OVERHEAD_BYTES + sizeof *entry + entry->domain_len + entry->code_len + entry->value_len;
}

static cache_entry_t **bucket_of(const cache_stripe_t *self, uint64_t hash) {
    return &self->buckets[hash & (self->bucket_count - 1)];
}

static void enqueue(cache_stripe_t *self, cache_entry_t *entry, queue_id_t queue) {
    entry->queue = queue;
    TAILQ_INSERT_TAIL(&self->queues[queue].entries, entry, in_queue);
    self->queues[queue].bytes += cost_of(entry);
}

static void dequeue(cache_stripe_t *self, cache_entry_t *entry) {
    TAILQ_REMOVE(&self->queues[entry->queue].entries, entry, in_queue);
    self->queues[entry->queue].bytes -= cost_of(entry);
}

static void drop(cache_stripe_t *self, cache_entry_t *entry) {
    cache_entry_t **place = bucket_of(self, entry->hash);
    while (*place != entry)
        place = &(*place)->next_in_bucket;
    *place = entry->next_in_bucket;
    dequeue(self, entry);
    self->entry_count--;
    metric_add(self->metrics, METRIC_CACHE_BYTES, -(int64_t)cost_of(entry));
    free(entry);
}

static void add_to_bucket(cache_stripe_t *self, cache_entry_t *entry) {
    cache_entry_t **bucket = bucket_of(self, entry->hash);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

static void resize(cache_stripe_t *self, size_t bucket_count) {
    free(self->buckets);
    self->buckets = memory_new(bucket_count * sizeof(cache_entry_t *));
    self->bucket_count = bucket_count;
    cache_entry_t *entry;
    for (queue_id_t queue = 0; queue < QUEUE_COUNT; queue++)
        TAILQ_FOREACH (entry, &self->queues[queue].entries, in_queue)
            add_to_bucket(self, entry);
}

/* The queue to evict from, or QUEUE_COUNT when all is within bounds. */
static queue_id_t overfull_queue(const cache_stripe_t *self) {
    size_t misses = self->queues[QUEUE_MISSES].bytes;
    size_t probation = self->queues[QUEUE_PROBATION].bytes;
    if (misses > self->max_bytes / MISSES_SHARE)
        return QUEUE_MISSES;
    if (misses + probation + self->queues[QUEUE_MAIN].bytes <= self->max_bytes)
        return QUEUE_COUNT;
    return probation > self->max_bytes / PROBATION_SHARE ? QUEUE_PROBATION : QUEUE_MAIN;
}

static void evict(cache_stripe_t *self) {
    for (queue_id_t queue; (queue = overfull_queue(self)) != QUEUE_COUNT;) {
        cache_entry_t *oldest = TAILQ_FIRST(&self->queues[queue].entries);
        if (oldest->uses && queue != QUEUE_MISSES) { /* NOLINT(clang-analyzer-unix.Malloc): dequeued
                                                        before it is freed */
            oldest->uses--;
            dequeue(self, oldest);
            enqueue(self, oldest, QUEUE_MAIN);
        } else {
            drop(self, oldest);
            metric_add(self->metrics, METRIC_CACHE_EVICTIONS, 1);
        }
    }
}

void stripe_init(cache_stripe_t *self, size_t max_bytes, metrics_t *metrics) {
    *self = (cache_stripe_t){.max_bytes = max_bytes, .metrics = metrics};
    for (queue_id_t queue = 0; queue < QUEUE_COUNT; queue++)
        TAILQ_INIT(&self->queues[queue].entries);
    resize(self, FIRST_BUCKETS);
}

void stripe_clear(cache_stripe_t *self) {
    for (size_t i = 0; i < self->bucket_count; i++) {
        for (cache_entry_t *entry = self->buckets[i], *next; entry; entry = next) {
            next = entry->next_in_bucket;
            drop(self, entry);
        }
    }
}

void stripe_free(cache_stripe_t *self) {
    stripe_clear(self);
    free(self->buckets);
}

cache_entry_t *stripe_find(const cache_stripe_t *self, uint64_t hash, const link_name_t *name) {
    for (cache_entry_t *entry = *bucket_of(self, hash); entry; entry = entry->next_in_bucket) {
        /* The entry is seldom in the CPU's cache, so its lines are prefetched together. */
        for (size_t at = CACHE_LINE; at <= USUAL_ENTRY_BYTES; at += CACHE_LINE)
            __builtin_prefetch((const char *)entry + at);
        if (entry->hash == hash &&
            slice_equal(name->domain, slice_at(entry->bytes, entry->domain_len)) &&
            slice_equal(name->code, slice_at(entry->bytes + entry->domain_len, entry->code_len)))
            return entry;
    }
    return NULL;
}

slice_t stripe_use(cache_entry_t *entry) {
    if (entry->uses < MAX_USES)
        entry->uses++;
    return slice_at(entry->bytes + entry->domain_len + entry->code_len, entry->value_len);
}

/* An alias has very many spellings, and they all share a bucket. */
static cache_entry_t *displaced_by(const cache_stripe_t *self, uint64_t hash,
                                   const link_name_t *name) {
    enum { MAX_SPELLINGS = 8 };
    cache_entry_t *same = stripe_find(self, hash, name);
    size_t spellings = 0;
    for (cache_entry_t *entry = *bucket_of(self, hash); entry && !same;
         entry = entry->next_in_bucket)
        if (entry->hash == hash && ++spellings == MAX_SPELLINGS)
            return entry;
    return same;
}

void stripe_put(cache_stripe_t *self, const cache_entry_t *stamp, const link_name_t *name,
                slice_t value) {
    cache_entry_t *entry =
        memory_resize(NULL, sizeof *entry + name->domain.len + name->code.len + value.len);
    *entry = *stamp;
    entry->domain_len = (uint16_t)name->domain.len;
    entry->code_len = (uint16_t)name->code.len;
    entry->value_len = (uint32_t)value.len;
    slice_copy_to(slice_copy_to(slice_copy_to(entry->bytes, name->domain), name->code), value);
    cache_entry_t *old = displaced_by(self, stamp->hash, name);
    if (old)
        drop(self, old);
    if (2 * ++self->entry_count > self->bucket_count)
        resize(self, 2 * self->bucket_count);
    add_to_bucket(self, entry);
    enqueue(self, entry, stamp->queue);
    metric_add(self->metrics, METRIC_CACHE_BYTES, (int64_t)cost_of(entry));
    evict(self);
}

void stripe_invalidate(cache_stripe_t *self, uint64_t hash, uint64_t index) {
    for (cache_entry_t *entry = *bucket_of(self, hash), *next; entry; entry = next) {
        next = entry->next_in_bucket;
        if (entry->hash == hash && entry->index < index) {
            drop(self, entry);
            metric_add(self->metrics, METRIC_CACHE_INVALIDATIONS, 1);
        }
    }
}
