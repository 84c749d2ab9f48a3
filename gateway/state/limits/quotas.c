#include "gateway/state/limits/quotas.h"

#include <inttypes.h>

#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/hash_table.h"

enum {
    COUNT_LIFETIME_MS = 1000,
    /* This close to the quota, other gateways' creates are looked for at every chance. */
    NEAR = 100,
    MAP_WAIT_MS = 20,
};

typedef struct {
    uint64_t used; /* the last count, and what was made here since */
    size_t in_flight;
    int64_t counted_at_ms;   /* 0 before the first count */
    uint64_t tenant_version; /* links made while it had no quota were not added up */
    bool is_counting;
} usage_t;

struct quotas {
    client_t *client;
    int64_t timeout_ms;
    pthread_mutex_t mutex;
    condvar_t changed;
    hash_table_t *usages; /* by tenant */
};

quotas_t *quotas_new(client_t *client, int64_t timeout_ms) {
    quotas_t *self = memory_new(sizeof *self);
    self->client = client;
    self->timeout_ms = timeout_ms;
    pthread_mutex_init(&self->mutex, NULL);
    self->usages = hash_table_new(free);
    return self;
}

void quotas_destroy(quotas_t **self_p) {
    quotas_t *self = *self_p;
    if (!self)
        return;
    hash_table_destroy(&self->usages);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

/* ST_MOVED when slots changed hands between the answers. */
static status_t count_once(quotas_t *self, arena_t *arena, slice_t tenant_id, link_count_t *count,
                           problem_t *problem) {
    cluster_t cluster = client_cluster(self->client, arena);
    u64_list_t shards = cluster_slot_owners(&cluster, arena);
    count_request_t request = {tenant_id};
    link_count_t *counts = ARENA_ARRAY(arena, link_count_t, shards.count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, shards.count);
    for (size_t i = 0; i < shards.count; i++) {
        exchanges[i] = EXCHANGE(LINK_COUNT, &request, &counts[i]);
        exchanges[i].member = shards.items[i];
    }
    client_ask_all(self->client, arena, exchanges, shards.count, self->timeout_ms);
    coverage_t coverage = {0};
    *count = (link_count_t){0};
    for (size_t i = 0; i < shards.count; i++) {
        count->links += counts[i].links;
        count->imported_clicks += counts[i].imported_clicks;
        coverage_add(&coverage, counts[i].slots);
    }
    TRY(exchanges_first_failure(exchanges, shards.count, problem));
    if (coverage_is_exact(&coverage))
        return ST_OK;
    *count = (link_count_t){0};
    client_await_cluster(self->client, cluster.version, MAP_WAIT_MS);
    return problem_set(problem, ST_MOVED, "links are moving between shards; try again shortly");
}

status_t quotas_count_links(quotas_t *self, arena_t *arena, slice_t tenant_id, link_count_t *count,
                            problem_t *problem) {
    int64_t until_ms = clock_steady_ms() + self->timeout_ms;
    status_t status;
    do
        status = count_once(self, arena, tenant_id, count, problem);
    while (status == ST_MOVED && clock_steady_ms() < until_ms);
    return status;
}

/* Creates under way would be counted either twice or not at all, so they finish first. */
static status_t recount(quotas_t *self, arena_t *arena, usage_t *usage, slice_t tenant_id,
                        problem_t *problem) {
    usage->is_counting = true;
    while (usage->in_flight)
        condvar_wait(&self->changed, &self->mutex, FIBER_FOREVER);
    pthread_mutex_unlock(&self->mutex);
    link_count_t count;
    status_t status = quotas_count_links(self, arena, tenant_id, &count, problem);
    pthread_mutex_lock(&self->mutex);
    /* With a shard down, the running total stands in for it, and can only be too high. */
    if (status == ST_OK || usage->counted_at_ms) {
        if (status == ST_OK || count.links > usage->used)
            usage->used = count.links;
        usage->counted_at_ms = clock_steady_ms();
        status = ST_OK;
    }
    usage->is_counting = false;
    condvar_broadcast(&self->changed);
    return status;
}

static uint64_t room_in(const usage_t *usage, uint64_t limit) {
    uint64_t taken = usage->used + usage->in_flight;
    return taken < limit ? limit - taken : 0;
}

static bool is_stale(const usage_t *usage, const tenant_t *tenant, int64_t now_ms) {
    return tenant->version > usage->tenant_version ||
           now_ms - usage->counted_at_ms > COUNT_LIFETIME_MS;
}

static status_t admit(quotas_t *self, arena_t *arena, usage_t *usage, const tenant_t *tenant,
                      size_t wanted, size_t *admitted, problem_t *problem) {
    uint64_t limit = tenant->link_quota.limit;
    int64_t arrived_ms = clock_steady_ms();
    while (usage->is_counting)
        if (!condvar_wait(&self->changed, &self->mutex, arrived_ms + 2 * self->timeout_ms))
            return problem_set(
                problem, ST_TIMEOUT,
                "the tenant's links could not be counted in time; try again shortly");
    uint64_t room = room_in(usage, limit);
    if (is_stale(usage, tenant, arrived_ms) || !room || (room <= NEAR && !usage->in_flight)) {
        TRY(recount(self, arena, usage, tenant->tenant_id, problem));
        usage->tenant_version = tenant->version;
    }
    room = room_in(usage, limit);
    if (!room)
        return problem_set(problem, ST_QUOTA,
                           "this tenant has reached its quota of %" PRIu64
                           " links; delete some, or ask the operator to raise link_quota",
                           limit);
    *admitted = room < wanted ? room : wanted;
    usage->in_flight += *admitted;
    return ST_OK;
}

status_t quotas_admit(quotas_t *self, arena_t *arena, const tenant_t *tenant, size_t wanted,
                      size_t *admitted, problem_t *problem) {
    pthread_mutex_lock(&self->mutex);
    usage_t *usage = hash_table_get(self->usages, tenant->tenant_id);
    if (!usage) {
        usage = memory_new(sizeof *usage);
        hash_table_put(self->usages, tenant->tenant_id, usage);
    }
    status_t status = admit(self, arena, usage, tenant, wanted, admitted, problem);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

void quotas_settle(quotas_t *self, const tenant_t *tenant, size_t admitted, size_t made) {
    pthread_mutex_lock(&self->mutex);
    usage_t *usage = hash_table_get(self->usages, tenant->tenant_id);
    usage->in_flight -= admitted;
    usage->used += made;
    if (usage->is_counting)
        condvar_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}
