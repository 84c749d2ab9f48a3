#include "gateway/state/limits/click_leases.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "gateway/state/limits/click_claims.h"
#include "proto/base/condvar.h"
#include "proto/base/hash_table.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"

enum {
    STRIPES = 16,
    /* Links beyond these get no lease, and each of their visits makes its own claim. */
    MAX_LINKS_PER_STRIPE = 256,
    /* While this many could not be given back, a link's claims get no lease and no refund. */
    MAX_ENDED = 4,
    /* A link with fewer recent visits gets no lease, so that a crash cannot waste its clicks. */
    BUSY_VISITS = 8,
    SWEEP_MS = 100,
    GIVE_BACK_TIMEOUT_MS = 1000,
    /* How often to ask again while the last clicks are leased to other gateways. */
    POLL_MS = 25,
};

typedef struct waiter {
    STAILQ_ENTRY(waiter) in_queue;
    int64_t give_up_at_ms;
    bool is_answered;
    status_t answer;
} waiter_t;

typedef struct {
    uint64_t id; /* 0 for none */
    uint64_t clicks, used;
    uint64_t max_clicks; /* the link's limit when it was claimed */
    int64_t ends_at_ms;
} held_lease_t;

/* A limited link that has lately had visitors. */
typedef struct {
    held_lease_t lease;
    ended_lease_t ended[MAX_ENDED]; /* the shard has not confirmed these */
    size_t ended_count;

    /* Visits in this period of CLICK_LEASE_USE_MS, and in the one before. */
    uint64_t visits, earlier_visits;
    int64_t period_ends_at_ms;

    STAILQ_HEAD(, waiter) queue;
    size_t queued;
    size_t callers;   /* in click_leases_spend, answered or not */
    bool is_claiming; /* one of the queued visitors is asking for all */
    condvar_t progress;
} visited_link_t;

typedef struct {
    pthread_mutex_t mutex;
    hash_table_t *links; /* by joined click_link */
} stripe_t;

struct click_leases {
    client_t *client;
    cache_t *cache;
    metrics_t *metrics;
    int64_t timeout_ms;
    thread_t *sweeper;
    stripe_t stripes[STRIPES];
};

static stripe_t *lock_stripe(click_leases_t *self, slice_t key) {
    stripe_t *stripe = &self->stripes[random_hash(key, 0) % STRIPES];
    pthread_mutex_lock(&stripe->mutex);
    return stripe;
}

static void end_lease(visited_link_t *link) {
    if (link->lease.id)
        link->ended[link->ended_count++] =
            (ended_lease_t){link->lease.id, .used = link->lease.used};
    link->lease = (held_lease_t){0};
}

static ended_lease_list_t copy_ended(const visited_link_t *link, arena_t *arena) {
    ended_lease_list_t ended = {0};
    for (size_t i = 0; i < link->ended_count; i++)
        LIST_ADD(arena, ended) = link->ended[i];
    return ended;
}

/* A refusal, such as for a deleted link, is as final as a success. */
static void forget_ended(visited_link_t *link, ended_lease_list_t sent, status_t status) {
    if (status_http(status) >= 500)
        return;
    for (size_t i = 0; i < sent.count; i++)
        for (size_t at = link->ended_count; at-- > 0;)
            if (link->ended[at].id == sent.items[i].id)
                link->ended[at] = link->ended[--link->ended_count];
}

static void note_visit(visited_link_t *link, int64_t now_ms) {
    if (now_ms >= link->period_ends_at_ms) {
        link->earlier_visits =
            now_ms < link->period_ends_at_ms + CLICK_LEASE_USE_MS ? link->visits : 0;
        link->visits = 0;
        link->period_ends_at_ms = now_ms + CLICK_LEASE_USE_MS;
    }
    link->visits++;
}

/* A lease is not used under another limit than its own, as the new one may be lower. */
static bool has_clicks_for(const held_lease_t *lease, const target_t *target) {
    return lease->used < lease->clicks && lease->max_clicks == target->behaviour.max_clicks;
}

/* The visitor who finds the lease old or half used goes to renew it. The others go on using it
 * meanwhile, so that a slow disk or a far region does not hold up a busy link. */
static bool use_lease(visited_link_t *link, const target_t *target, int64_t now_ms) {
    held_lease_t *lease = &link->lease;
    bool is_due = now_ms >= lease->ends_at_ms || lease->used > lease->clicks / 2;
    bool is_usable = has_clicks_for(lease, target) && (!is_due || link->is_claiming);
    lease->used += is_usable;
    return is_usable;
}

static void answer_first(visited_link_t *link, status_t answer) {
    waiter_t *visitor = STAILQ_FIRST(&link->queue);
    STAILQ_REMOVE_HEAD(&link->queue, in_queue);
    link->queued--;
    visitor->answer = answer;
    visitor->is_answered = true;
}

static void note_grant(click_leases_t *self, const link_name_t *name, const click_grant_t *grant) {
    metric_add(self->metrics, METRIC_LINKS_SPENT, grant->has_expired_link);
    if (grant->is_used_up)
        cache_invalidate(self->cache, name, UINT64_MAX);
}

static void answer_from_lease(visited_link_t *link, const target_t *target) {
    for (; link->queued && has_clicks_for(&link->lease, target); link->lease.used++)
        answer_first(link, ST_OK);
}

static void take_grant(visited_link_t *link, const target_t *target, uint64_t lease_id,
                       status_t status, const click_grant_t *grant) {
    int64_t now_ms = clock_steady_ms();
    for (uint64_t i = 0; i < grant->visitors && link->queued; i++)
        answer_first(link, ST_OK);
    if (!grant->is_used_up)
        answer_from_lease(link, target);
    end_lease(link);
    /* A claim that failed may have been granted all the same, so its clicks go back. */
    if (lease_id && status != ST_OK)
        link->ended[link->ended_count++] = (ended_lease_t){lease_id, .was_unheard = true};
    else if (lease_id && grant->lease_clicks)
        link->lease = (held_lease_t){lease_id, grant->lease_clicks, 0, target->behaviour.max_clicks,
                                     now_ms + CLICK_LEASE_USE_MS};
    answer_from_lease(link, target);
    while (link->queued && (status != ST_OK || grant->is_used_up))
        answer_first(link, status == ST_OK ? ST_QUOTA : status);
    while (link->queued && STAILQ_FIRST(&link->queue)->give_up_at_ms <= now_ms)
        answer_first(link, ST_BUSY);
}

/* Makes one claim for the queued visitors. The stripe is unlocked meanwhile. */
static void claim_clicks(click_leases_t *self, stripe_t *stripe, visited_link_t *link,
                         slice_t domain, const target_t *target) {
    arena_t arena = {0};
    if (!has_clicks_for(&link->lease, target))
        end_lease(link);
    click_claim_t claim = {
        {domain, target->code}, copy_ended(link, &arena), .visitors = link->queued};
    uint64_t recent_visits = link->visits + link->earlier_visits;
    if (link->ended_count + (link->lease.id != 0) < MAX_ENDED) {
        claim.lease_id = random_id();
        claim.lease_clicks = recent_visits >= BUSY_VISITS ? recent_visits : 0;
    }
    link->is_claiming = true;
    pthread_mutex_unlock(&stripe->mutex);

    click_grant_t grant;
    status_t status =
        click_claim_send(self->client, &arena, target, claim, self->timeout_ms, &grant);
    metric_add(self->metrics, METRIC_CLICK_CLAIMS, 1);
    if (status != ST_OK)
        grant = (click_grant_t){0};
    note_grant(self, &claim.name, &grant);
    if (status == ST_OK && !grant.visitors && !grant.is_used_up)
        clock_sleep_ms(POLL_MS);

    pthread_mutex_lock(&stripe->mutex);
    link->is_claiming = false;
    forget_ended(link, claim.ended, status);
    take_grant(link, target, claim.lease_id, status, &grant);
    condvar_broadcast(&link->progress);
    arena_free(&arena);
}

bool click_leases_spend_at_once(click_leases_t *self, slice_t domain, const target_t *target) {
    char place[CLICK_LINK_MAX_BYTES];
    slice_t key = click_link_join(&(click_link_t){target->tenant_id, domain, target->code}, place);
    int64_t now_ms = clock_steady_ms();
    stripe_t *stripe = lock_stripe(self, key);
    visited_link_t *link = hash_table_get(stripe->links, key);
    bool is_spent = link && use_lease(link, target, now_ms);
    if (is_spent)
        note_visit(link, now_ms);
    pthread_mutex_unlock(&stripe->mutex);
    return is_spent;
}

status_t click_leases_spend(click_leases_t *self, slice_t domain, const target_t *target) {
    char place[CLICK_LINK_MAX_BYTES];
    slice_t key = click_link_join(&(click_link_t){target->tenant_id, domain, target->code}, place);
    int64_t now_ms = clock_steady_ms();
    /* A visitor waits at least long enough for another gateway's lease to come back. */
    waiter_t visitor = {.give_up_at_ms =
                            now_ms + MAX(self->timeout_ms, INT64_C(2) * CLICK_LEASE_USE_MS)};
    stripe_t *stripe = lock_stripe(self, key);
    visited_link_t unlisted = {0}, *link = hash_table_get(stripe->links, key);
    if (!link) {
        bool has_room = hash_table_count(stripe->links) < MAX_LINKS_PER_STRIPE;
        link = has_room ? memory_new(sizeof *link) : &unlisted;
        STAILQ_INIT(&link->queue);
        if (has_room)
            hash_table_put(stripe->links, key, link);
    }
    note_visit(link, now_ms);
    visitor.is_answered = use_lease(link, target, now_ms);
    if (!visitor.is_answered) {
        STAILQ_INSERT_TAIL(&link->queue, &visitor, in_queue);
        link->queued++;
    }
    link->callers++;
    /* The wait is bounded by the claim's own timeouts. */
    while (!visitor.is_answered) {
        if (link->is_claiming)
            condvar_wait(&link->progress, &stripe->mutex, FIBER_FOREVER);
        else
            claim_clicks(self, stripe, link, domain, target);
    }
    link->callers--;
    pthread_mutex_unlock(&stripe->mutex);
    thread_note_work(self->sweeper);
    return visitor.answer;
}

/* The ended leases of one link, on their way to its shard. */
typedef struct {
    slice_t key;
    click_claim_t claim;
    click_grant_t grant;
} lease_return_t;

typedef struct {
    lease_return_t *items;
    size_t count;
} lease_returns_t;

/* Ends the leases that are due, and forgets links that have gone quiet. False if none is left. */
static bool sweep_stripe(stripe_t *stripe, arena_t *arena, int64_t now_ms,
                         lease_returns_t *returns) {
    bytes_list_t quiet = {0};
    slice_t key;
    pthread_mutex_lock(&stripe->mutex);
    for (visited_link_t *link = hash_table_first(stripe->links, &key); link;
         link = hash_table_next(stripe->links, &key)) {
        if (link->callers)
            continue;
        if (link->lease.used == link->lease.clicks || now_ms >= link->lease.ends_at_ms)
            end_lease(link);
        if (link->ended_count) {
            key = arena_copy(arena, key);
            click_link_t parts = click_link_split(key);
            LIST_ADD(arena, *returns) = (lease_return_t){
                key, .claim = {{parts.domain, parts.code}, .ended = copy_ended(link, arena)}};
        } else if (!link->lease.id && now_ms >= link->period_ends_at_ms + CLICK_LEASE_USE_MS) {
            LIST_ADD(arena, quiet) = arena_copy(arena, key);
        }
    }
    for (size_t i = 0; i < quiet.count; i++)
        hash_table_remove(stripe->links, quiet.items[i]);
    bool has_links = hash_table_count(stripe->links) > 0;
    pthread_mutex_unlock(&stripe->mutex);
    return has_links;
}

/* Visitors do not wait for this. Their claim may carry the same leases, which is harmless. */
static void sweep(click_leases_t *self, int64_t now_ms, int64_t timeout_ms) {
    arena_t arena = {0};
    lease_returns_t returns = {0};
    for (stripe_t *stripe = self->stripes; stripe < self->stripes + STRIPES; stripe++)
        if (sweep_stripe(stripe, &arena, now_ms, &returns))
            thread_note_work(self->sweeper);
    exchange_t *exchanges = ARENA_ARRAY(&arena, exchange_t, returns.count);
    for (size_t i = 0; i < returns.count; i++)
        exchanges[i] = click_claim_exchange(&returns.items[i].claim, &returns.items[i].grant);
    if (returns.count)
        client_ask_all(self->client, &arena, exchanges, returns.count, timeout_ms);
    for (size_t i = 0; i < returns.count; i++) {
        const lease_return_t *each = &returns.items[i];
        note_grant(self, &each->claim.name, &each->grant);
        stripe_t *stripe = lock_stripe(self, each->key);
        forget_ended(hash_table_get(stripe->links, each->key), each->claim.ended,
                     exchanges[i].problem.status);
        pthread_mutex_unlock(&stripe->mutex);
    }
    arena_free(&arena);
}

static void run_sweeper(void *context) {
    click_leases_t *self = context;
    while (thread_pause_until_needed(self->sweeper, SWEEP_MS))
        sweep(self, clock_steady_ms(), GIVE_BACK_TIMEOUT_MS);
    sweep(self, INT64_MAX, self->timeout_ms);
}

click_leases_t *click_leases_start(client_t *client, cache_t *cache, metrics_t *metrics,
                                   int64_t timeout_ms) {
    click_leases_t *self = memory_new(sizeof *self);
    self->client = client;
    self->cache = cache;
    self->metrics = metrics;
    self->timeout_ms = timeout_ms;
    for (size_t i = 0; i < STRIPES; i++) {
        pthread_mutex_init(&self->stripes[i].mutex, NULL);
        self->stripes[i].links = hash_table_new(free);
    }
    thread_start(&self->sweeper, "sw-click-leases", run_sweeper, self);
    return self;
}

void click_leases_stop(click_leases_t **self_p) {
    click_leases_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->sweeper);
    for (size_t i = 0; i < STRIPES; i++) {
        hash_table_destroy(&self->stripes[i].links);
        pthread_mutex_destroy(&self->stripes[i].mutex);
    }
    free(self);
    *self_p = NULL;
}
