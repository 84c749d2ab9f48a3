#include "gateway/state/cache/cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "gateway/state/cache/cache_stripe.h"
#include "proto/base/condvar.h"
#include "proto/base/random.h"

#define NEVER_MS (INT64_MIN / 2)

/* A fetch under way. It belongs to its fetcher, who stays until the last waiter has left. */
struct pending_fetch {
    LIST_ENTRY(pending_fetch) in_stripe;
    uint64_t hash;
    const link_name_t *name;
    int64_t begun_at_ms;
    uint32_t generation;
    uint16_t slot;
    uint64_t outdated_before; /* the index of the newest change announced meanwhile */
    size_t waiters;
    bool has_ended;
    status_t status;
    fetched_t fetched;
};

typedef struct {
    pthread_mutex_t mutex;
    condvar_t progress;
    LIST_HEAD(, pending_fetch) pending_fetches;
    cache_stripe_t entries;
} locked_stripe_t;

typedef struct {
    _Atomic int64_t confirmed_at_ms;
    _Atomic uint32_t generation; /* entries filled under an earlier one are distrusted */
    atomic_bool is_in_touch;
} trust_t;

struct cache {
    size_t max_bytes;
    metrics_t *metrics;
    trust_t slots[SLOT_COUNT];
    locked_stripe_t stripes[CACHE_STRIPES];
};

static uint64_t hash_of(const link_name_t *name) {
    char folded[CODE_MAX_BYTES];
    slice_t code = slice_head(name->code, sizeof folded);
    for (size_t i = 0; i < code.len; i++)
        folded[i] = ascii_lower(code.ptr[i]);
    return random_hash(slice_at(folded, code.len),
                       name->domain.len ? random_hash(name->domain, 0) : 0);
}

static locked_stripe_t *lock_stripe(cache_t *self, uint64_t hash) {
    locked_stripe_t *stripe = &self->stripes[hash >> (64 - CACHE_STRIPE_BITS)];
    pthread_mutex_lock(&stripe->mutex);
    return stripe;
}

static bool is_trusted(const cache_t *self, const cache_entry_t *entry, int64_t now_ms) {
    const trust_t *trust = &self->slots[entry->slot];
    if (entry->generation != trust->generation)
        return false;
    if (entry->queue == QUEUE_MISSES)
        return trust->is_in_touch && now_ms - entry->filled_at_ms < CACHE_MISS_LIFETIME_MS;
    return now_ms - trust->confirmed_at_ms < CACHE_STALE_LIMIT_MS;
}

static bool may_stand_in(const cache_entry_t *entry, int64_t now_ms) {
    return entry->queue != QUEUE_MISSES && now_ms - entry->filled_at_ms < CACHE_STALE_LIMIT_MS;
}

/* A fetch that began before a change may be outdated, so later look-ups must not join it. */
static pending_fetch_t *fetch_to_join(locked_stripe_t *stripe, uint64_t hash,
                                      const link_name_t *name) {
    pending_fetch_t *pending;
    LIST_FOREACH (pending, &stripe->pending_fetches, in_stripe)
        if (pending->hash == hash && !pending->outdated_before &&
            slice_equal(pending->name->code, name->code) &&
            slice_equal(pending->name->domain, name->domain))
            return pending;
    return NULL;
}

/* The wait is bounded by the fetch's own deadline. */
static status_t wait_for(locked_stripe_t *stripe, pending_fetch_t *pending, arena_t *arena,
                         slice_t *value) {
    pending->waiters++;
    while (!pending->has_ended)
        condvar_wait(&stripe->progress, &stripe->mutex, FIBER_FOREVER);
    *value = arena_copy(arena, pending->fetched.value);
    if (--pending->waiters == 0)
        condvar_broadcast(&stripe->progress);
    return pending->status;
}

static void register_fetch(cache_t *self, locked_stripe_t *stripe, pending_fetch_t *pending,
                           int64_t now_ms) {
    pending->slot = (uint16_t)code_slot(pending->name->domain, pending->name->code);
    /* Read before the fetch: if the slot is distrusted meanwhile, so is the result. */
    pending->generation = self->slots[pending->slot].generation;
    pending->begun_at_ms = now_ms;
    LIST_INSERT_HEAD(&stripe->pending_fetches, pending, in_stripe);
}

static void finish_fetch(locked_stripe_t *stripe, pending_fetch_t *pending, status_t status,
                         const fetched_t *fetched) {
    LIST_REMOVE(pending, in_stripe);
    if ((status == ST_OK || status == ST_NOT_FOUND) && !fetched->is_stale &&
        fetched->index >= pending->outdated_before) {
        cache_entry_t stamp = {.hash = pending->hash,
                               .index = fetched->index,
                               .filled_at_ms = pending->begun_at_ms,
                               .generation = pending->generation,
                               .slot = pending->slot,
                               .queue = status == ST_OK ? QUEUE_PROBATION : QUEUE_MISSES};
        stripe_put(&stripe->entries, &stamp, pending->name, fetched->value);
    }
    pending->status = status;
    pending->fetched = *fetched;
    pending->has_ended = true;
    if (pending->waiters)
        condvar_broadcast(&stripe->progress);
    while (pending->waiters)
        condvar_wait(&stripe->progress, &stripe->mutex, FIBER_FOREVER);
}

static status_t get_locked(cache_t *self, locked_stripe_t *stripe, pending_fetch_t *own,
                           arena_t *arena, int64_t now_ms, cache_fetch_fn *fetch, void *context,
                           slice_t *value) {
    cache_entry_t *entry = stripe_find(&stripe->entries, own->hash, own->name);
    if (entry && is_trusted(self, entry, now_ms)) {
        metric_add(self->metrics, METRIC_CACHE_HITS, 1);
        *value = arena_copy(arena, stripe_use(entry));
        return entry->queue == QUEUE_MISSES ? ST_NOT_FOUND : ST_OK;
    }
    pending_fetch_t *other = fetch_to_join(stripe, own->hash, own->name);
    metric_add(self->metrics, other ? METRIC_CACHE_SHARED : METRIC_CACHE_MISSES, 1);
    status_t status;
    if (other) {
        status = wait_for(stripe, other, arena, value);
    } else {
        register_fetch(self, stripe, own, now_ms);
        pthread_mutex_unlock(&stripe->mutex);
        fetched_t fetched = {0};
        status = fetch(context, own->name, &fetched);
        pthread_mutex_lock(&stripe->mutex);
        finish_fetch(stripe, own, status, &fetched);
        *value = fetched.value;
    }
    if (status != ST_UNAVAILABLE && status != ST_TIMEOUT)
        return status;
    entry = stripe_find(&stripe->entries, own->hash, own->name);
    if (!entry || !may_stand_in(entry, now_ms))
        return status;
    metric_add(self->metrics, METRIC_CACHE_STALE, 1);
    *value = arena_copy(arena, stripe_use(entry));
    return ST_OK;
}

status_t cache_get(cache_t *self, arena_t *arena, const link_name_t *name, int64_t now_ms,
                   cache_fetch_fn *fetch, void *context, slice_t *value) {
    pending_fetch_t own = {.hash = hash_of(name), .name = name};
    if (!self->max_bytes) {
        metric_add(self->metrics, METRIC_CACHE_MISSES, 1);
        status_t status = fetch(context, name, &own.fetched);
        *value = own.fetched.value;
        return status;
    }
    locked_stripe_t *stripe = lock_stripe(self, own.hash);
    status_t status = get_locked(self, stripe, &own, arena, now_ms, fetch, context, value);
    pthread_mutex_unlock(&stripe->mutex);
    return status;
}

bool cache_get_at_once(cache_t *self, arena_t *arena, const link_name_t *name, int64_t now_ms,
                       slice_t *value, status_t *status) {
    if (!self->max_bytes)
        return false;
    uint64_t hash = hash_of(name);
    locked_stripe_t *stripe = lock_stripe(self, hash);
    cache_entry_t *entry = stripe_find(&stripe->entries, hash, name);
    bool is_hit = entry && is_trusted(self, entry, now_ms);
    if (is_hit) {
        *value = arena_copy(arena, stripe_use(entry));
        *status = entry->queue == QUEUE_MISSES ? ST_NOT_FOUND : ST_OK;
    }
    pthread_mutex_unlock(&stripe->mutex);
    metric_add(self->metrics, METRIC_CACHE_HITS, is_hit);
    return is_hit;
}

pending_fetch_t *cache_begin_fetch(cache_t *self, arena_t *arena, const link_name_t *name,
                                   int64_t now_ms) {
    pending_fetch_t *pending = arena_alloc(arena, sizeof *pending);
    *pending = (pending_fetch_t){.hash = hash_of(name), .name = name};
    locked_stripe_t *stripe = lock_stripe(self, pending->hash);
    const cache_entry_t *entry = stripe_find(&stripe->entries, pending->hash, name);
    if ((entry && is_trusted(self, entry, now_ms)) || fetch_to_join(stripe, pending->hash, name))
        pending = NULL;
    else
        register_fetch(self, stripe, pending, now_ms);
    pthread_mutex_unlock(&stripe->mutex);
    metric_add(self->metrics, METRIC_CACHE_MISSES, pending != NULL);
    return pending;
}

void cache_end_fetch(cache_t *self, pending_fetch_t *pending, status_t status,
                     const fetched_t *fetched) {
    locked_stripe_t *stripe = lock_stripe(self, pending->hash);
    finish_fetch(stripe, pending, status, fetched);
    pthread_mutex_unlock(&stripe->mutex);
}

void cache_invalidate(cache_t *self, const link_name_t *name, uint64_t index) {
    uint64_t hash = hash_of(name);
    locked_stripe_t *stripe = lock_stripe(self, hash);
    stripe_invalidate(&stripe->entries, hash, index);
    pending_fetch_t *pending;
    LIST_FOREACH (pending, &stripe->pending_fetches, in_stripe)
        if (pending->hash == hash && pending->outdated_before < index)
            pending->outdated_before = index;
    pthread_mutex_unlock(&stripe->mutex);
}

void cache_clear(cache_t *self) {
    for (locked_stripe_t *stripe = self->stripes; stripe < self->stripes + CACHE_STRIPES;
         stripe++) {
        pthread_mutex_lock(&stripe->mutex);
        stripe_clear(&stripe->entries);
        pending_fetch_t *pending;
        LIST_FOREACH (pending, &stripe->pending_fetches, in_stripe)
            pending->outdated_before = UINT64_MAX;
        pthread_mutex_unlock(&stripe->mutex);
    }
}

void cache_confirm(cache_t *self, const slot_set_t *slots, int64_t now_ms) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (slot_set_has(slots, slot)) {
            atomic_store_explicit(&self->slots[slot].confirmed_at_ms, now_ms, memory_order_release);
            atomic_store_explicit(&self->slots[slot].is_in_touch, true, memory_order_release);
        }
    }
}

void cache_mark_unreachable(cache_t *self, const slot_set_t *slots) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slot_set_has(slots, slot))
            self->slots[slot].is_in_touch = false;
}

void cache_distrust(cache_t *self, const slot_set_t *slots) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (slot_set_has(slots, slot))
            self->slots[slot].generation++;
}

size_t cache_list_distrusted(cache_t *self, unsigned stripe_number, const slot_set_t *slots,
                             arena_t *arena, link_name_t **names) {
    struct {
        link_name_t *items;
        size_t count;
    } found = {0};
    locked_stripe_t *stripe = &self->stripes[stripe_number];
    pthread_mutex_lock(&stripe->mutex);
    const cache_entry_t *entry;
    for (queue_id_t queue = 0; queue < QUEUE_MISSES; queue++)
        TAILQ_FOREACH (entry, &stripe->entries.queues[queue].entries, in_queue)
            if (slot_set_has(slots, entry->slot) &&
                entry->generation != self->slots[entry->slot].generation)
                LIST_ADD(arena, found) = (link_name_t){
                    arena_copy(arena, slice_at(entry->bytes, entry->domain_len)),
                    arena_copy(arena, slice_at(entry->bytes + entry->domain_len, entry->code_len))};
    pthread_mutex_unlock(&stripe->mutex);
    *names = found.items;
    return found.count;
}

cache_t *cache_new(size_t max_bytes, metrics_t *metrics) {
    cache_t *self = memory_new(sizeof *self);
    self->max_bytes = max_bytes;
    self->metrics = metrics;
    metric_set(metrics, METRIC_CACHE_MAX_BYTES, (int64_t)max_bytes);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        self->slots[slot].confirmed_at_ms = NEVER_MS;
    for (locked_stripe_t *stripe = self->stripes; stripe < self->stripes + CACHE_STRIPES;
         stripe++) {
        pthread_mutex_init(&stripe->mutex, NULL);
        stripe_init(&stripe->entries, max_bytes / CACHE_STRIPES, metrics);
    }
    return self;
}

void cache_destroy(cache_t **self_p) {
    cache_t *self = *self_p;
    if (!self)
        return;
    for (locked_stripe_t *stripe = self->stripes; stripe < self->stripes + CACHE_STRIPES;
         stripe++) {
        stripe_free(&stripe->entries);
        pthread_mutex_destroy(&stripe->mutex);
    }
    free(self);
    *self_p = NULL;
}
