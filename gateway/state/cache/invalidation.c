#include "gateway/state/cache/invalidation.h"

#include "gateway/state/cache/refills.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"

enum {
    FOLLOW_TIMEOUT_MS = 1000,
    RETRY_MS = 50,
    /* Lets changes gather, so that a burst of writes does not cost a round trip each. */
    GATHER_MS = 10,
};

typedef struct {
    invalidation_t *all;
    uint64_t shard;
    thread_t *thread;
    position_t position;
    slot_set_t slots;
} follower_t;

struct followers {
    client_t *client;
    cache_t *cache;
    metrics_t *metrics;
    refills_t *refills;
    thread_t *supervisor;
    follower_t each[CLUSTER_MAX_MEMBERS]; /* free while its shard is 0 */
    atomic_size_t untried;
    atomic_bool has_heard;
};

/* Entries of a slot that changes hands were read at positions of another shard's log. The shard
 * says which are its own, since the directory may be down. */
static void update_slots(follower_t *self, slot_set_t slots) {
    slot_set_t changed = slot_set_without(slots, &self->slots);
    slot_set_t lost = slot_set_without(self->slots, &slots);
    slot_set_add_all(&changed, &lost);
    cache_distrust(self->all->cache, &changed);
    refills_order(self->all->refills, &changed);
    self->slots = slots;
}

/* Returns how long to pause. */
static int64_t follow_once(follower_t *self, arena_t *arena) {
    cache_t *cache = self->all->cache;
    changes_request_t request = {self->position};
    link_changes_t reply;
    exchange_t exchange = EXCHANGE(LINK_CHANGES, &request, &reply);
    exchange.member = self->shard;
    exchange.may_linger = true;
    status_t status = client_ask(self->all->client, arena, &exchange, FOLLOW_TIMEOUT_MS, NULL);
    if (status != ST_OK) {
        cache_lose_touch(cache, &self->slots);
        /* It is there, and may be taking changes, but cannot say which. */
        if (exchange.position.epoch && status != ST_MOVED) {
            log_rarely(LEVEL_WARNING, "gateway", "cannot follow a shard: %s",
                       exchange.problem.detail);
            cache_distrust(cache, &self->slots);
        }
        return RETRY_MS;
    }
    update_slots(self, slot_set_of_bytes(reply.slots));
    if (reply.missed) {
        cache_distrust(cache, &self->slots);
        metric_add(self->all->metrics, METRIC_CACHE_RESETS, self->position.epoch != 0);
    }
    for (size_t i = 0; i < reply.changes.count; i++)
        cache_invalidate(cache, &reply.changes.items[i].name, reply.changes.items[i].index);
    self->position = reply.through;
    if (reply.more)
        return 0;
    cache_confirm(cache, &self->slots, clock_steady_ms());
    if (slot_set_count(&self->slots))
        self->all->has_heard = true;
    return reply.through.index != request.after.index && !reply.missed ? GATHER_MS : 0;
}

static void follow(void *context) {
    follower_t *self = context;
    arena_t arena = {0};
    int64_t pause_ms = follow_once(self, &arena);
    self->all->untried--;
    while (thread_pause(self->thread, pause_ms)) {
        arena_reset(&arena);
        pause_ms = follow_once(self, &arena);
    }
    arena_free(&arena);
}

static follower_t *follower_of(invalidation_t *self, uint64_t shard) {
    for (size_t i = 0; i < COUNT_OF(self->each); i++)
        if (self->each[i].shard == shard)
            return &self->each[i];
    return NULL;
}

static void match_cluster(invalidation_t *self, const cluster_t *cluster) {
    for (follower_t *follower = self->each; follower < self->each + COUNT_OF(self->each);
         follower++) {
        if (follower->shard && !cluster_member(cluster, follower->shard)) {
            thread_stop(&follower->thread);
            update_slots(follower, (slot_set_t){0});
            follower->shard = 0;
        }
    }
    self->untried++;
    for (size_t i = 0; cluster->map_epoch && i < cluster->members.count; i++) {
        const member_t *member = &cluster->members.items[i];
        follower_t *free_place = follower_of(self, 0);
        if (member->role != ROLE_SHARD || follower_of(self, member->id) || !free_place)
            continue;
        *free_place = (follower_t){.all = self, .shard = member->id};
        self->untried++;
        thread_start(&free_place->thread, "sw-follower", follow, free_place);
    }
    self->untried--;
}

static void supervise(void *context) {
    invalidation_t *self = context;
    arena_t arena = {0};
    uint64_t version = 0;
    while (client_pause_until_change(self->client, version, self->supervisor)) {
        arena_reset(&arena);
        cluster_t cluster = client_cluster(self->client, &arena);
        match_cluster(self, &cluster);
        version = cluster.version;
    }
    arena_free(&arena);
    for (size_t i = 0; i < COUNT_OF(self->each); i++)
        thread_ask_to_stop(self->each[i].thread);
    for (size_t i = 0; i < COUNT_OF(self->each); i++)
        thread_stop(&self->each[i].thread);
}

invalidation_t *invalidation_start(client_t *client, cache_t *cache, metrics_t *metrics) {
    invalidation_t *self = memory_new(sizeof *self);
    self->client = client;
    self->cache = cache;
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
