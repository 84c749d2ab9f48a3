#include "gateway/state/limits/quotas.h"

#include <inttypes.h>

#include "gateway/state/limits/link_counts.h"
#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/hash_table.h"
#include "proto/base/random.h"

enum {
    /* Links also come from other regions and from the client library, which hold no lease. */
    COUNT_LIFETIME_MS = 1000,
    /* Near the quota, another gateway waits this long for what a lease has left. */
    LEASE_SHARED_MS = 200,
    RETURN_EVERY_MS = 25,
};

typedef struct held_lease {
    struct held_lease *next;
    quota_return_t outcome;
    uint64_t left;
    size_t grants; /* that are not settled */
    int64_t shared_until_ms, timeout_ms, deadline_ms;
    uint64_t tenant_version;
} held_lease_t;

typedef struct {
    held_lease_t *leases; /* the newest first */
    buffer_t own_ledger;  /* encoded; see `consult` */

    /* One request at a time asks for a lease. Until it is done, only that one uses the rest. */
    bool is_asking;
    quota_count_t count;
    int64_t counted_at_us;   /* when the count began */
    uint64_t tenant_version; /* links made while it had no quota are in no ledger */
    quota_t quota;           /* as the directory had it then */
    bool is_full;
} usage_t;

struct quotas {
    client_t *client;
    metrics_t *metrics;
    int64_t timeout_ms;
    thread_t *returner;
    pthread_mutex_t mutex;
    condvar_t answered;
    hash_table_t *usages; /* by tenant */
    size_t lease_count;
};

/* One request for room. */
typedef struct {
    quotas_t *quotas;
    usage_t *usage;
    const tenant_t *tenant;
    size_t wanted;
    int64_t timeout_ms, arrived_us;
    arena_t arena;
    problem_t *problem;
} claim_t;

/* Removes the leases that are no longer used. Needs the mutex. */
static quota_return_list_t take_finished(quotas_t *self, usage_t *usage, arena_t *arena) {
    quota_return_list_t returns = {0};
    for (held_lease_t **place = &usage->leases, *lease; (lease = *place);) {
        if (lease->grants || (lease->left && clock_steady_ms() < lease->shared_until_ms)) {
            place = &lease->next;
            continue;
        }
        LIST_ADD(arena, returns) = lease->outcome;
        *place = lease->next;
        self->lease_count--;
        free(lease);
    }
    return returns;
}

/* A directory of deployment version 1 keeps no ledgers, so each gateway then keeps its own. */
static bool has_own_ledgers(const quotas_t *self) {
    return client_minimum_program(self->client) < DEPLOYMENT_V2;
}

/* Needs the mutex. */
static quota_reply_t serve_from_own_ledger(usage_t *usage, arena_t *arena,
                                           const quota_request_t *request, quota_t quota) {
    quota_ledger_t ledger;
    DECODE(arena, quota_ledger, arena_copy(arena, buffer_slice(&usage->own_ledger)), &ledger);
    quota_reply_t reply = quota_ledger_serve(&ledger, arena, request, quota, clock_wall_ms());
    usage->own_ledger.len = 0;
    codec_write(&usage->own_ledger, &quota_ledger_type, &ledger);
    return reply;
}

/* A lease whose return does not arrive ends at its deadline. */
static int64_t return_leases(void *context, arena_t *arena) {
    quotas_t *self = context;
    exchange_list_t exchanges = {0};
    slice_t tenant_id;
    pthread_mutex_lock(&self->mutex);
    for (usage_t *usage = hash_table_first(self->usages, &tenant_id); usage;
         usage = hash_table_next(self->usages, &tenant_id)) {
        quota_return_list_t returns = take_finished(self, usage, arena);
        if (!returns.count)
            continue;
        quota_request_t *request = ARENA_ARRAY(arena, quota_request_t, 1);
        *request = (quota_request_t){arena_copy(arena, tenant_id), .returns = returns};
        if (has_own_ledgers(self))
            serve_from_own_ledger(usage, arena, request, (quota_t){0});
        else
            LIST_ADD(arena, exchanges) = EXCHANGE(QUOTA_LEASE, request, NULL);
    }
    bool holds_more = self->lease_count > 0;
    pthread_mutex_unlock(&self->mutex);
    if (exchanges.count)
        client_ask_all(self->client, arena, exchanges.items, exchanges.count, self->timeout_ms);
    return holds_more ? RETURN_EVERY_MS : HOUR_MS;
}

static void free_usage(void *value) {
    buffer_free(&((usage_t *)value)->own_ledger);
    free(value);
}

quotas_t *quotas_start(client_t *client, int64_t timeout_ms, metrics_t *metrics) {
    quotas_t *self = memory_new(sizeof *self);
    self->client = client;
    self->metrics = metrics;
    self->timeout_ms = timeout_ms;
    pthread_mutex_init(&self->mutex, NULL);
    self->usages = hash_table_new(free_usage);
    thread_repeat(&self->returner, "sw-link-quotas", return_leases, self);
    return self;
}

void quotas_stop(quotas_t **self_p) {
    quotas_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->returner);
    for (usage_t *usage = hash_table_first(self->usages, NULL); usage;
         usage = hash_table_next(self->usages, NULL))
        for (held_lease_t *lease = usage->leases; lease; lease = lease->next)
            lease->left = 0;
    arena_t arena = {0};
    return_leases(self, &arena);
    arena_free(&arena);
    hash_table_destroy(&self->usages);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

/* Asks the tenant's ledger, and hands back the finished leases on the way. */
static status_t consult(claim_t *self, quota_lease_t wanted, quota_reply_t *reply) {
    quotas_t *quotas = self->quotas;
    bool is_own = has_own_ledgers(quotas);
    pthread_mutex_lock(&quotas->mutex);
    quota_request_t request = {self->tenant->tenant_id,
                               take_finished(quotas, self->usage, &self->arena), self->usage->count,
                               wanted};
    if (is_own)
        *reply =
            serve_from_own_ledger(self->usage, &self->arena, &request, self->tenant->link_quota);
    pthread_mutex_unlock(&quotas->mutex);
    return is_own
               ? ST_OK
               : client_ask(quotas->client, &self->arena, &EXCHANGE(QUOTA_LEASE, &request, reply),
                            quotas->timeout_ms, self->problem);
}

static status_t recount(claim_t *self) {
    usage_t *usage = self->usage;
    int64_t began_us = clock_steady_us();
    quota_reply_t ledger = {0};
    link_count_t count;
    TRY(consult(self, (quota_lease_t){.id = random_id()}, &ledger));
    status_t status = link_count_ask(self->quotas->client, &self->arena, self->tenant->tenant_id,
                                     self->quotas->timeout_ms, &count, self->problem);
    /* With a shard down, the last count and the ledger stand in. They can only be too high. */
    if (status != ST_OK) {
        if (usage->count.ledger_id != ledger.ledger_id || usage->count.made > ledger.made ||
            usage->tenant_version != self->tenant->version)
            return status;
        count.links = MAX(count.links, usage->count.links + ledger.made - usage->count.made);
    }
    usage->count = (quota_count_t){ledger.ledger_id, ledger.made, count.links};
    usage->counted_at_us = began_us;
    usage->tenant_version = self->tenant->version;
    usage->quota = ledger.quota;
    usage->is_full = ledger.quota.is_set && count.links >= ledger.quota.limit;
    return ST_OK;
}

static status_t refuse_as_full(const claim_t *self) {
    return problem_set(self->problem, ST_QUOTA,
                       "this tenant has reached its quota of %" PRIu64
                       " links; delete some, or ask the operator to raise link_quota",
                       self->usage->quota.limit);
}

static status_t refuse_as_leased(const claim_t *self) {
    problem_set(self->problem, ST_BUSY,
                "the rest of this tenant's link_quota is held for creates that are under way or "
                "were cut off; try again shortly");
    self->problem->retry_after_s = 1;
    return ST_BUSY;
}

static bool is_out_of_time(const claim_t *self) {
    return clock_steady_us() - self->arrived_us >= self->timeout_ms * 1000;
}

/* Runs without the mutex. Only a count refuses for good, never another gateway's lease. */
static status_t obtain_lease(claim_t *self, held_lease_t *lease) {
    const usage_t *usage = self->usage;
    bool must_count = usage->is_full || usage->tenant_version != self->tenant->version ||
                      clock_steady_us() - usage->counted_at_us > COUNT_LIFETIME_MS * INT64_C(1000);
    for (;; must_count = true, arena_reset(&self->arena)) {
        if (must_count)
            TRY(recount(self));
        if (usage->is_full)
            return refuse_as_full(self);
        quota_lease_t wanted = {random_id(), self->wanted,
                                clock_wall_ms() + self->quotas->timeout_ms + self->timeout_ms};
        quota_reply_t reply = {0};
        TRY(consult(self, wanted, &reply));
        if (reply.granted) {
            *lease = (held_lease_t){.outcome.kept.id = wanted.id,
                                    .left = reply.granted,
                                    .shared_until_ms = clock_steady_ms() + LEASE_SHARED_MS,
                                    .timeout_ms = self->timeout_ms,
                                    .deadline_ms = wanted.deadline_ms,
                                    .tenant_version = self->tenant->version};
            return ST_OK;
        }
        if (is_out_of_time(self))
            return refuse_as_leased(self);
        if (must_count && reply.leased)
            clock_sleep_ms(RETURN_EVERY_MS);
    }
}

/* These three need the mutex. */
static quota_grant_t grant_from(held_lease_t *lease, size_t wanted) {
    size_t links = MIN(wanted, lease->left);
    lease->left -= links;
    lease->grants++;
    return (quota_grant_t){links, lease->deadline_ms, lease};
}

static held_lease_t *find_shared(const claim_t *self) {
    held_lease_t *lease = self->usage->leases;
    while (lease && !(lease->left && clock_steady_ms() < lease->shared_until_ms &&
                      lease->timeout_ms >= self->timeout_ms &&
                      lease->tenant_version >= self->tenant->version))
        lease = lease->next;
    return lease;
}

static status_t admit(claim_t *self, quota_grant_t *grant) {
    quotas_t *quotas = self->quotas;
    usage_t *usage = self->usage;
    held_lease_t *lease, obtained;
    while (!(lease = find_shared(self)) && usage->is_asking)
        if (!condvar_wait(&quotas->answered, &quotas->mutex,
                          self->arrived_us / 1000 + 2 * self->timeout_ms))
            return refuse_as_leased(self);
    if (lease) {
        *grant = grant_from(lease, self->wanted);
        return ST_OK;
    }
    if (usage->is_full && usage->counted_at_us > self->arrived_us)
        return refuse_as_full(self);
    usage->is_asking = true;
    pthread_mutex_unlock(&quotas->mutex);
    status_t status = obtain_lease(self, &obtained);
    pthread_mutex_lock(&quotas->mutex);
    usage->is_asking = false;
    condvar_broadcast(&quotas->answered);
    TRY(status);
    obtained.next = usage->leases;
    usage->leases = memory_new(sizeof obtained);
    *usage->leases = obtained;
    *grant = grant_from(usage->leases, self->wanted);
    metric_add(quotas->metrics, METRIC_QUOTA_LEASES, 1);
    if (!quotas->lease_count++)
        thread_wake(quotas->returner);
    return ST_OK;
}

status_t quotas_admit(quotas_t *self, const tenant_t *tenant, size_t wanted, int64_t timeout_ms,
                      quota_grant_t *grant, problem_t *problem) {
    *grant = (quota_grant_t){.links = tenant->link_quota.is_set ? 0 : wanted};
    if (grant->links == wanted)
        return ST_OK;
    claim_t claim = {self, NULL, tenant, wanted, timeout_ms, clock_steady_us(), .problem = problem};
    pthread_mutex_lock(&self->mutex);
    claim.usage = hash_table_get(self->usages, tenant->tenant_id);
    if (!claim.usage) {
        claim.usage = memory_new(sizeof *claim.usage);
        hash_table_put(self->usages, tenant->tenant_id, claim.usage);
    }
    status_t status = admit(&claim, grant);
    pthread_mutex_unlock(&self->mutex);
    arena_free(&claim.arena);
    return status;
}

void quotas_settle(quotas_t *self, const quota_grant_t *grant, quota_use_t use) {
    held_lease_t *lease = grant->lease;
    if (!lease)
        return;
    pthread_mutex_lock(&self->mutex);
    quota_lease_t *kept = &lease->outcome.kept;
    lease->outcome.made += use.made;
    kept->links += use.in_doubt + use.elsewhere;
    /* The ledger's margin for clocks also gives another region's links the time to arrive. */
    if (use.in_doubt || use.elsewhere)
        kept->deadline_ms =
            MAX(kept->deadline_ms, use.in_doubt ? lease->deadline_ms : clock_wall_ms());
    lease->left += grant->links - use.made - use.in_doubt - use.elsewhere;
    lease->grants--;
    pthread_mutex_unlock(&self->mutex);
}
