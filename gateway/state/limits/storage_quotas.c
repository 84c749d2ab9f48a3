#include "gateway/state/limits/storage_quotas.h"

#include "gateway/state/limits/link_counts.h"
#include "proto/base/clock.h"
#include "proto/base/hash_table.h"

enum {
    COUNT_LIFETIME_MS = 1000,
    /* With this much room left, a count lasts longer. */
    AMPLE_BYTES = 128 * 1024 * 1024,
    AMPLE_COUNT_LIFETIME_MS = 30000,
};

typedef struct {
    uint64_t counted;
    uint64_t admitted;     /* here, since that count began */
    int64_t counted_at_ms; /* when it began; 0 before the first */
} usage_t;

struct storage_quotas {
    client_t *client;
    int64_t timeout_ms;
    pthread_mutex_t mutex;
    hash_table_t *usages; /* by tenant; only those that have a limit */
};

storage_quotas_t *storage_quotas_new(client_t *client, int64_t timeout_ms) {
    storage_quotas_t *self = memory_new(sizeof *self);
    self->client = client;
    self->timeout_ms = timeout_ms;
    pthread_mutex_init(&self->mutex, NULL);
    self->usages = hash_table_new(free);
    return self;
}

void storage_quotas_destroy(storage_quotas_t **self_p) {
    storage_quotas_t *self = *self_p;
    if (!self)
        return;
    hash_table_destroy(&self->usages);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

void storage_quotas_add_directory(storage_quotas_t *self, arena_t *arena, slice_t tenant_id,
                                  link_count_t *count) {
    link_count_t own = {0};
    exchange_t exchange = EXCHANGE(ACCOUNT_BYTES, &(count_request_t){tenant_id}, &own);
    bool has_answered = client_minimum_program(self->client) >= DEPLOYMENT_V2 &&
                        client_ask(self->client, arena, &exchange, self->timeout_ms, NULL) == ST_OK;
    count->bytes += own.bytes;
    count->knows_bytes &= has_answered && own.knows_bytes;
}

static bool must_count(const usage_t *usage, uint64_t limit, int64_t now_ms) {
    uint64_t used = usage->counted + usage->admitted;
    /* The estimates are too high, so they refuse nobody. */
    if (!usage->counted_at_ms || (used >= limit && usage->counted < limit))
        return true;
    return now_ms - usage->counted_at_ms >
           (used + AMPLE_BYTES < limit ? AMPLE_COUNT_LIFETIME_MS : COUNT_LIFETIME_MS);
}

/* Other requests go by the last count meanwhile. Needs the mutex, and lets go of it. */
static void recount(storage_quotas_t *self, arena_t *arena, slice_t tenant_id, usage_t *usage) {
    uint64_t admitted = usage->admitted;
    link_count_t count;
    usage->counted_at_ms = clock_steady_ms();
    usage->admitted = 0;
    pthread_mutex_unlock(&self->mutex);
    status_t status =
        link_count_ask(self->client, arena, tenant_id, self->timeout_ms, &count, &(problem_t){0});
    storage_quotas_add_directory(self, arena, tenant_id, &count);
    bool is_whole = status == ST_OK && count.knows_bytes;
    pthread_mutex_lock(&self->mutex);
    usage->counted = is_whole ? count.bytes : MAX(count.bytes, usage->counted + admitted);
}

bool storage_quotas_admit(storage_quotas_t *self, arena_t *arena, const tenant_t *tenant,
                          size_t bytes) {
    quota_t quota = tenant_storage_limit(tenant);
    if (!quota.is_set || client_minimum_program(self->client) < DEPLOYMENT_V2)
        return true;
    pthread_mutex_lock(&self->mutex);
    usage_t *usage = hash_table_get(self->usages, tenant->tenant_id);
    if (!usage) {
        usage = memory_new(sizeof *usage);
        hash_table_put(self->usages, tenant->tenant_id, usage);
    }
    if (must_count(usage, quota.limit, clock_steady_ms()))
        recount(self, arena, tenant->tenant_id, usage);
    bool has_room = usage->counted < quota.limit;
    usage->admitted += has_room ? bytes : 0;
    pthread_mutex_unlock(&self->mutex);
    return has_room;
}
