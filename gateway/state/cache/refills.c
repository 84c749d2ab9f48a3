#include "gateway/state/cache/refills.h"

#include "gateway/state/cache/target_fetch.h"

enum {
    /* The old owner and the new each report a move, at about the same time. */
    GATHER_MS = 20,
    BATCH_LINKS = 24,
    PAUSE_MS = 2,
    /* A visitor of one of these links waits as long, and then asks for itself. */
    ASK_MS = 50,
};

struct refills {
    client_t *client;
    cache_t *cache;
    thread_t *thread;
    pthread_mutex_t mutex;
    slot_set_t scheduled;
};

/* False if no shard gave any of those that it asked for. */
static bool refill_batch(refills_t *self, arena_t *arena, const link_name_t *names, size_t count) {
    pending_fetch_t *pending_fetches[BATCH_LINKS];
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, count);
    target_t *targets = ARENA_ARRAY(arena, target_t, count);
    size_t asked = 0, answered = 0;
    for (const link_name_t *name = names; name < names + count; name++) {
        pending_fetches[asked] = cache_begin_fetch(self->cache, arena, name, clock_steady_ms());
        exchanges[asked] = target_fetch_exchange(name, &targets[asked]);
        exchanges[asked].has_short_timeout = true;
        asked += pending_fetches[asked] != NULL;
    }
    client_ask_all(self->client, arena, exchanges, asked, ASK_MS);
    for (size_t i = 0; i < asked; i++) {
        bool is_answered = exchanges[i].problem.status == ST_OK;
        fetched_t fetched = target_fetch_result(arena, &exchanges[i]);
        cache_end_fetch(self->cache, pending_fetches[i], is_answered ? ST_OK : ST_CHANGED,
                        &fetched);
        answered += is_answered;
    }
    return answered || !asked;
}

static bool refill_stripe(refills_t *self, unsigned stripe, const slot_set_t *slots) {
    arena_t listed = {0}, arena = {0};
    link_name_t *names;
    size_t count = cache_list_distrusted(self->cache, stripe, slots, &listed, &names);
    bool goes_on = true;
    for (size_t at = 0; goes_on && at < count; at += BATCH_LINKS) {
        goes_on = refill_batch(self, &arena, names + at,
                               count - at < BATCH_LINKS ? count - at : BATCH_LINKS) &&
                  thread_pause(self->thread, PAUSE_MS);
        arena_reset(&arena);
    }
    arena_free(&arena);
    arena_free(&listed);
    return goes_on;
}

static void run(void *context) {
    refills_t *self = context;
    while (thread_pause_until_needed(self->thread, 0) && thread_pause(self->thread, GATHER_MS)) {
        pthread_mutex_lock(&self->mutex);
        slot_set_t slots = self->scheduled;
        self->scheduled = (slot_set_t){0};
        pthread_mutex_unlock(&self->mutex);
        bool goes_on = slot_set_count(&slots) > 0;
        for (unsigned stripe = 0; goes_on && stripe < CACHE_STRIPES; stripe++)
            goes_on = refill_stripe(self, stripe, &slots);
    }
}

refills_t *refills_start(client_t *client, cache_t *cache) {
    refills_t *self = memory_new(sizeof *self);
    self->client = client;
    self->cache = cache;
    pthread_mutex_init(&self->mutex, NULL);
    thread_start(&self->thread, "sw-refills", run, self);
    return self;
}

void refills_stop(refills_t **self_p) {
    refills_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

void refills_schedule(refills_t *self, const slot_set_t *slots) {
    if (!slot_set_count(slots))
        return;
    pthread_mutex_lock(&self->mutex);
    slot_set_add_all(&self->scheduled, slots);
    pthread_mutex_unlock(&self->mutex);
    thread_note_work(self->thread);
}
