#include "gateway/state/limits/redirect_quotas.h"

#include <stdatomic.h>

#include "gateway/clicks/totals.h"
#include "proto/base/hash_table.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/model/values/timestamp.h"

enum { CHECK_MS = 500, LOADING_MS = 20, ASK_MS = 1000, BUCKETS = 4096 };

typedef struct {
    uint64_t month;
    uint64_t clicks;
    bool is_spent;
} usage_t;

struct redirect_quotas {
    client_t *client;
    directory_cache_t *directory_cache;
    metrics_t *metrics;
    thread_t *thread;
    atomic_bool is_ready;
    atomic_uint spent_in_bucket[BUCKETS];
    pthread_mutex_t mutex;
    hash_table_t *usages; /* by tenant; only those that have a quota */
};

typedef struct {
    arena_t *arena;
    click_link_list_t tenants;
    u64_list_t limits;
} limited_t;

static atomic_uint *bucket_of(redirect_quotas_t *self, slice_t tenant_id) {
    return &self->spent_in_bucket[random_hash(tenant_id, 0) % BUCKETS];
}

bool redirect_quotas_are_spent(redirect_quotas_t *self, slice_t tenant_id) {
    if (!*bucket_of(self, tenant_id))
        return false;
    pthread_mutex_lock(&self->mutex);
    const usage_t *usage = hash_table_get(self->usages, tenant_id);
    bool is_spent = usage && usage->is_spent;
    pthread_mutex_unlock(&self->mutex);
    return is_spent;
}

static void note_tenant(slice_t record, void *context) {
    limited_t *limited = context;
    tenant_t tenant;
    if (!DECODE(limited->arena, tenant, record, &tenant) || !tenant.redirect_quota.is_set)
        return;
    LIST_ADD(limited->arena, limited->tenants) =
        (click_link_t){.tenant_id = arena_copy(limited->arena, tenant.tenant_id)};
    LIST_ADD(limited->arena, limited->limits) = tenant.redirect_quota.limit;
}

/* Adds `amount` to the bucket of each tenant that is over its quota, and returns how many are. */
static int64_t count_spent(redirect_quotas_t *self, hash_table_t *usages, int amount) {
    int64_t count = 0;
    slice_t tenant_id;
    for (const usage_t *usage = hash_table_first(usages, &tenant_id); usage;
         usage = hash_table_next(usages, &tenant_id)) {
        *bucket_of(self, tenant_id) += usage->is_spent ? (unsigned)amount : 0;
        count += usage->is_spent;
    }
    return count;
}

/* While analytics is down, this month's last count is used. */
static usage_t usage_of(redirect_quotas_t *self, slice_t tenant_id, const click_total_t *total,
                        uint64_t limit) {
    usage_t usage = {.month = timestamp_month(clock_wall_ms()),
                     .clicks = total ? total->human_clicks : 0};
    pthread_mutex_lock(&self->mutex);
    const usage_t *last = total ? NULL : hash_table_get(self->usages, tenant_id);
    if (last && last->month == usage.month)
        usage.clicks = last->clicks;
    pthread_mutex_unlock(&self->mutex);
    usage.is_spent = usage.clicks >= limit;
    return usage;
}

static void refresh(redirect_quotas_t *self, const limited_t *limited, arena_t *arena) {
    hash_table_t *usages = hash_table_new(free);
    click_total_t *totals = NULL;
    bool is_answering = true;
    for (size_t i = 0; i < limited->limits.count; i++) {
        size_t left = limited->tenants.count - i;
        click_link_list_t part = {limited->tenants.items + i,
                                  left < TOTALS_MAX_LINKS ? left : TOTALS_MAX_LINKS};
        if (is_answering && i % TOTALS_MAX_LINKS == 0)
            is_answering = click_totals_ask(self->client, arena, part, ASK_MS, &totals) == ST_OK;
        usage_t *usage = memory_new(sizeof *usage);
        *usage =
            usage_of(self, part.items->tenant_id,
                     is_answering ? &totals[i % TOTALS_MAX_LINKS] : NULL, limited->limits.items[i]);
        hash_table_put(usages, part.items->tenant_id, usage);
    }
    metric_set(self->metrics, METRIC_TENANTS_SPENT, count_spent(self, usages, 1));
    pthread_mutex_lock(&self->mutex);
    hash_table_t *old = self->usages;
    self->usages = usages;
    pthread_mutex_unlock(&self->mutex);
    count_spent(self, old, -1);
    hash_table_destroy(&old);
}

static void run(void *context) {
    redirect_quotas_t *self = context;
    arena_t tenants_arena = {0}, scratch = {0};
    limited_t limited = {0};
    uint64_t seen_edition = 0;
    do {
        uint64_t edition = directory_cache_edition(self->directory_cache);
        if (edition != seen_edition) {
            arena_reset(&tenants_arena);
            limited = (limited_t){.arena = &tenants_arena};
            directory_cache_visit(self->directory_cache,
                                  account_key(&tenants_arena, ACCOUNT_TENANT, SLICE("")),
                                  note_tenant, &limited);
            seen_edition = edition;
        }
        refresh(self, &limited, &scratch);
        arena_reset(&scratch);
        self->is_ready = edition != 0;
    } while (thread_pause(self->thread, self->is_ready ? CHECK_MS : LOADING_MS));
    arena_free(&tenants_arena);
    arena_free(&scratch);
}

redirect_quotas_t *redirect_quotas_start(client_t *client, directory_cache_t *directory_cache,
                                         metrics_t *metrics) {
    redirect_quotas_t *self = memory_new(sizeof *self);
    self->client = client;
    self->directory_cache = directory_cache;
    self->metrics = metrics;
    pthread_mutex_init(&self->mutex, NULL);
    self->usages = hash_table_new(free);
    thread_start(&self->thread, "sw-quotas", run, self);
    return self;
}

void redirect_quotas_stop(redirect_quotas_t **self_p) {
    redirect_quotas_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    hash_table_destroy(&self->usages);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

bool redirect_quotas_are_ready(const redirect_quotas_t *self) {
    return self->is_ready;
}
