#include "gateway/state/cache/invalidation.h"

#include "gateway/state/cache/refills.h"
#include "proto/base/log.h"
#include "proto/client/follower_set.h"
#include "proto/client/log_follower.h"

enum {
    FOLLOW_TIMEOUT_MS = 1000,
    RETRY_MS = 50,
    /* Lets changes collect into one page, so that a burst of writes is not a round trip each. */
    BATCH_MS = 10,
};

struct invalidation {
    client_t *client;
    cache_t *cache;
    id_pool_t *ids;
    metrics_t *metrics;
    refills_t *refills;
    thread_t *supervisor;
    atomic_size_t untried; /* shards whose first request has not ended */
    atomic_bool has_heard;
};

typedef struct {
    invalidation_t *all;
    log_follower_t log;
    slot_set_t slots;
    bool was_tried;
} shard_follower_t;

/* When a slot changes owner, its cached links carry positions in another shard's log, so they are
 * distrusted. The shard itself says which slots it owns, since the directory may be down. */
static void update_slots(shard_follower_t *self, slot_set_t slots) {
    slot_set_t changed = slot_set_without(slots, &self->slots);
    slot_set_t lost = slot_set_without(self->slots, &slots);
    slot_set_add_all(&changed, &lost);
    cache_distrust(self->all->cache, &changed);
    refills_schedule(self->all->refills, &changed);
    self->slots = slots;
}

/* Returns how long to pause. */
static int64_t read_page(shard_follower_t *self, arena_t *arena) {
    cache_t *cache = self->all->cache;
    position_t before = self->log.position;
    log_page_t page;
    exchange_t exchange = log_follower_request(&self->log, arena, &page);
    status_t status = client_ask(self->all->client, arena, &exchange, FOLLOW_TIMEOUT_MS, NULL);
    if (status != ST_OK) {
        cache_mark_unreachable(cache, &self->slots);
        /* A shard that answers with an error may be taking changes that it cannot report. */
        if (exchange.position.epoch && status != ST_MOVED) {
            log_rarely(LEVEL_WARNING, "gateway", "cannot follow a shard: %s",
                       exchange.problem.detail);
            cache_distrust(cache, &self->slots);
        }
        return RETRY_MS;
    }
    log_follower_advance(&self->log, &exchange);
    update_slots(self, slot_set_of_bytes(page.slots));
    if (page.missed) {
        cache_distrust(cache, &self->slots);
        metric_add(self->all->metrics, METRIC_CACHE_RESETS, before.epoch != 0);
    }
    for (size_t i = 0; i < page.links.count; i++)
        cache_invalidate(cache, &page.links.items[i].name, page.links.items[i].index);
    if (page.more)
        return 0;
    cache_confirm(cache, &self->slots, clock_steady_ms());
    if (slot_set_count(&self->slots))
        self->all->has_heard = true;
    return page.through.index != before.index && !page.missed ? BATCH_MS : 0;
}

static int64_t step(void *state, arena_t *arena) {
    shard_follower_t *self = state;
    int64_t pause_ms = read_page(self, arena);
    self->all->untried -= !self->was_tried;
    self->was_tried = true;
    return pause_ms;
}

static bool is_shard(const cluster_t *cluster, const member_t *member) {
    return cluster->map_epoch && member->role == ROLE_SHARD;
}

static void *begin(void *context, const member_t *shard) {
    shard_follower_t *self = memory_new(sizeof *self);
    self->all = context;
    self->log = (log_follower_t){shard->id, MSG_LINK_CHANGES, .may_linger = true};
    self->all->untried++;
    return self;
}

static void end(void *state) {
    shard_follower_t *self = state;
    if (!thread_should_stop(self->all->supervisor))
        update_slots(self, (slot_set_t){0});
    free(self);
}

static void supervise(void *context) {
    static const follower_class_t class = {"sw-follower", is_shard, begin, step, end};
    invalidation_t *self = context;
    follower_set_t followers = {.class = &class, .context = self};
    arena_t arena = {0};
    uint64_t version = 0, last_restore = 0;
    while (client_pause_until_change(self->client, version, self->supervisor)) {
        arena_reset(&arena);
        cluster_t cluster = client_cluster(self->client, &arena);
        if (version && cluster.last_restore != last_restore) {
            cache_clear(self->cache);
            id_pool_drop_ranges(self->ids);
            log_warning("gateway", "the deployment was restored from a backup; this gateway has "
                                   "dropped its cached links and its IDs");
        }
        last_restore = cluster.last_restore;
        /* The gateway must not look ready between starting one follower and the next. */
        self->untried++;
        follower_set_match(&followers, &cluster);
        self->untried--;
        version = cluster.version;
    }
    arena_free(&arena);
    follower_set_stop(&followers);
}

invalidation_t *invalidation_start(client_t *client, cache_t *cache, id_pool_t *ids,
                                   metrics_t *metrics) {
    invalidation_t *self = memory_new(sizeof *self);
    self->client = client;
    self->cache = cache;
    self->ids = ids;
    self->metrics = metrics;
    self->refills = refills_start(client, cache);
    thread_start(&self->supervisor, "sw-followers", supervise, self);
    return self;
}

void invalidation_stop(invalidation_t **self_p) {
    invalidation_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->supervisor);
    refills_stop(&self->refills);
    free(self);
    *self_p = NULL;
}

bool invalidation_is_ready(const invalidation_t *self) {
    return self->has_heard && self->untried == 0;
}
