/* The gateway's cache of encoded targets.
 *
 * It is bounded in bytes and split into stripes, each with its own lock. New entries start on
 * probation and earn a lasting place by being asked for again, and misses have a small share of
 * their own, so a scan pushes nothing hot out. One request fetches a key while the others wait for
 * it. Times are on the steady clock.
 */
#ifndef GATEWAY_STATE_CACHE_CACHE_H
#define GATEWAY_STATE_CACHE_CACHE_H

#include "proto/base/clock.h"
#include "proto/config/metrics.h"
#include "proto/model/cluster/slot_set.h"
#include "proto/model/links/link.h"

#define CACHE_MISS_LIFETIME_MS (2 * SECOND_MS)
/* How long an entry may be served without word from its shard. */
#define CACHE_STALE_LIMIT_MS DAY_MS

enum { CACHE_STRIPE_BITS = 6, CACHE_STRIPES = 1 << CACHE_STRIPE_BITS };

typedef struct cache cache_t;

/* With 0 bytes nothing is kept, and every look-up is a fetch. */
cache_t *cache_new(size_t max_bytes, metrics_t *metrics);
void cache_destroy(cache_t **self_p);

typedef struct {
    slice_t value;
    uint64_t index; /* the shard's position when it read */
    bool is_stale;  /* from a follower, and not to be kept */
} fetched_t;

/* Asks the shard: ST_OK or ST_NOT_FOUND with `fetched` filled, or why it could not. */
typedef status_t cache_fetch_fn(void *context, const link_name_t *name, fetched_t *fetched);

/* The value, copied to `arena`, or the status of the fetch that failed. */
status_t cache_get(cache_t *self, arena_t *arena, const link_name_t *name, int64_t now_ms,
                   cache_fetch_fn *fetch, void *context, slice_t *value);

/* The same, but only if that needs no fetch. `status` is then ST_OK or ST_NOT_FOUND. */
bool cache_get_at_once(cache_t *self, arena_t *arena, const link_name_t *name, int64_t now_ms,
                       slice_t *value, status_t *status);

/* For a caller that fetches by itself, and must not wait. NULL if the answer is known or is being
 * fetched. Otherwise look-ups of `name`, which must last as long, wait for cache_end_fetch and get
 * its status. */
typedef struct pending_fetch pending_fetch_t;
pending_fetch_t *cache_begin_fetch(cache_t *self, arena_t *arena, const link_name_t *name,
                                   int64_t now_ms);
void cache_end_fetch(cache_t *self, pending_fetch_t *pending, status_t status,
                     const fetched_t *fetched);

/* Drops every spelling of a code that was read before the change at `index`, fetches under way
 * included. UINT64_MAX drops them all. */
void cache_invalidate(cache_t *self, const link_name_t *name, uint64_t index);

/* Drops everything, fetches under way included. */
void cache_clear(cache_t *self);

/* Notes that every change up to now has been applied for the shard that owns these slots. */
void cache_confirm(cache_t *self, const slot_set_t *slots, int64_t now_ms);
/* The shard does not answer, so its cached links are still served, but its cached misses are not.
 */
void cache_mark_unreachable(cache_t *self, const slot_set_t *slots);
/* Changes were missed, so the entries of these slots are served only when a fetch fails. */
void cache_distrust(cache_t *self, const slot_set_t *slots);

/* Copies the names of one stripe's distrusted links in those slots, and says how many there are. */
size_t cache_list_distrusted(cache_t *self, unsigned stripe_number, const slot_set_t *slots,
                             arena_t *arena, link_name_t **names);

#endif
