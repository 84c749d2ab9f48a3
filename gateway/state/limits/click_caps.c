#include "gateway/state/limits/click_caps.h"

#include "gateway/clicks/totals.h"
#include "proto/base/hash_table.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/model/links/audit.h"

enum {
    STRIPES = 16,
    MAX_WATCHED_PER_STRIPE = TOTALS_MAX_LINKS,
    CHECK_MS = 200,
    ASK_MS = 1000,
    QUICK_ASK_MS = 100,
    /* A link stops being watched after this many checks without a visit, unless clicks are lagging.
     */
    QUIET_CHECKS = 15,
};

typedef struct {
    uint64_t max_clicks;
    int checks_left;
} watch_t;

typedef struct {
    pthread_mutex_t mutex;
    hash_table_t *watches; /* by joined click_link */
} stripe_t;

struct click_caps {
    client_t *client;
    cache_t *cache;
    metrics_t *metrics;
    thread_t *thread;
    stripe_t stripes[STRIPES];
};

void click_caps_watch(click_caps_t *self, const click_link_t *link, uint64_t max_clicks) {
    char place[CLICK_LINK_MAX_BYTES];
    slice_t key = click_link_join(link, place);
    stripe_t *stripe = &self->stripes[random_hash(key, 0) % STRIPES];
    pthread_mutex_lock(&stripe->mutex);
    watch_t *watch = hash_table_get(stripe->watches, key);
    if (!watch && hash_table_count(stripe->watches) < MAX_WATCHED_PER_STRIPE) {
        watch = memory_new(sizeof *watch);
        hash_table_put(stripe->watches, key, watch);
    }
    if (watch)
        *watch = (watch_t){max_clicks, QUIET_CHECKS};
    pthread_mutex_unlock(&stripe->mutex);
    thread_note_work(self->thread);
}

bool click_caps_are_reached(click_caps_t *self, arena_t *arena, const click_link_t *link,
                            uint64_t max_clicks) {
    click_link_t one = *link;
    click_total_t *total;
    click_caps_watch(self, link, max_clicks);
    return click_totals_ask(self->client, arena, (click_link_list_t){&one, 1}, QUICK_ASK_MS,
                            &total) == ST_OK &&
           total->human_clicks >= max_clicks;
}

/* The link's own limit decides, as it may have been raised meanwhile. */
static status_t spend(click_caps_t *self, arena_t *arena, const click_link_t *clicked,
                      uint64_t clicks) {
    link_request_t request = {.name = {clicked->domain, clicked->code},
                              .tenant_id = clicked->tenant_id};
    link_t link;
    exchange_t get = EXCHANGE(LINK_GET, &request, &link),
               update = EXCHANGE(LINK_UPDATE, &link, NULL);
    get.slot = update.slot = code_slot(clicked->domain, clicked->code);
    TRY(client_ask(self->client, arena, &get, ASK_MS, NULL));
    behaviour_t *behaviour = &link.behaviour;
    if (!behaviour->max_clicks || clicks < behaviour->max_clicks || behaviour->spent_at_ms)
        return ST_OK;
    behaviour->spent_at_ms = clock_wall_ms();
    link.last_edit = (author_t){SLICE(ACTOR_SYSTEM), clock_wall_us()};
    status_t status = client_ask(self->client, arena, &update, ASK_MS, NULL);
    cache_invalidate(self->cache, &link.name, UINT64_MAX);
    metric_add(self->metrics, METRIC_LINKS_SPENT, status == ST_OK);
    return status;
}

static void count_down(stripe_t *stripe, const click_link_t *link) {
    char place[CLICK_LINK_MAX_BYTES];
    slice_t key = click_link_join(link, place);
    pthread_mutex_lock(&stripe->mutex);
    watch_t *watch = hash_table_get(stripe->watches, key);
    if (watch && --watch->checks_left == 0)
        hash_table_remove(stripe->watches, key);
    pthread_mutex_unlock(&stripe->mutex);
}

static status_t check(click_caps_t *self, stripe_t *stripe, arena_t *arena) {
    click_link_list_t links = {0};
    u64_list_t limits = {0};
    slice_t key;
    pthread_mutex_lock(&stripe->mutex);
    for (const watch_t *watch = hash_table_first(stripe->watches, &key); watch;
         watch = hash_table_next(stripe->watches, &key)) {
        LIST_ADD(arena, links) = click_link_split(arena_copy(arena, key));
        LIST_ADD(arena, limits) = watch->max_clicks;
    }
    pthread_mutex_unlock(&stripe->mutex);
    if (links.count)
        thread_note_work(self->thread);
    bool is_behind = metric_value(self->metrics, METRIC_CLICKS_LAG) > 1;
    click_total_t *totals;
    TRY(click_totals_ask(self->client, arena, links, ASK_MS, &totals));
    for (size_t i = 0; i < limits.count && !thread_should_stop(self->thread); i++) {
        status_t status = totals[i].human_clicks < limits.items[i]
                              ? ST_OK
                              : spend(self, arena, &links.items[i], totals[i].human_clicks);
        if (!is_behind && status_http(status) < 500)
            count_down(stripe, &links.items[i]);
    }
    return ST_OK;
}

static void run(void *context) {
    click_caps_t *self = context;
    arena_t arena = {0};
    while (thread_pause_until_needed(self->thread, CHECK_MS)) {
        status_t status = ST_OK;
        for (size_t i = 0; i < STRIPES && status == ST_OK; i++) {
            status = check(self, &self->stripes[i], &arena);
            arena_reset(&arena);
        }
    }
    arena_free(&arena);
}

click_caps_t *click_caps_start(client_t *client, cache_t *cache, metrics_t *metrics) {
    click_caps_t *self = memory_new(sizeof *self);
    self->client = client;
    self->cache = cache;
    self->metrics = metrics;
    for (size_t i = 0; i < STRIPES; i++) {
        pthread_mutex_init(&self->stripes[i].mutex, NULL);
        self->stripes[i].watches = hash_table_new(free);
    }
    thread_start(&self->thread, "sw-click-caps", run, self);
    return self;
}

void click_caps_stop(click_caps_t **self_p) {
    click_caps_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    for (size_t i = 0; i < STRIPES; i++) {
        hash_table_destroy(&self->stripes[i].watches);
        pthread_mutex_destroy(&self->stripes[i].mutex);
    }
    free(self);
    *self_p = NULL;
}
