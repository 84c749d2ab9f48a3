#include "proto/client/directory_cache.h"

#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/thread.h"
#include "proto/client/record_set.h"

enum { LOCKS = 16, FOLLOW_TIMEOUT_MS = 1000, RETRY_MS = 50, AWAIT_MS = 500 };

struct directory_cache {
    client_t *client;
    metrics_t *metrics;
    thread_t *thread;
    bool may_linger;
    _Atomic uint64_t edition;
    _Atomic int64_t complete_at_ms;
    _Atomic uint32_t kinds; /* a bit for each letter that a key starts with */

    /* A reader takes one of these, and the writer all. */
    struct {
        pthread_rwlock_t lock;
        char apart[64]; /* a cache line each */
    } locks[LOCKS];
    record_set_t records;

    pthread_mutex_t mutex;
    condvar_t advanced;
    position_t position;
};

static pthread_rwlock_t *lock_for_reading(directory_cache_t *self) {
    pthread_rwlock_t *lock = &self->locks[thread_number() % LOCKS].lock;
    pthread_rwlock_rdlock(lock);
    return lock;
}

static uint32_t kinds_in(const record_set_t *records) {
    uint32_t kinds = 0;
    for (int letter = 0; letter <= 'Z' - 'A'; letter++) {
        char kind = (char)('A' + letter);
        size_t at = record_set_seek(records, slice_at(&kind, 1));
        if (at < records->count && slice_starts_with(records->items[at]->key, slice_at(&kind, 1)))
            kinds |= 1U << letter;
    }
    return kinds;
}

static void time_revocations(directory_cache_t *self, arena_t *arena,
                             account_record_list_t records) {
    for (size_t i = 0; i < records.count; i++) {
        const account_record_t *record = &records.items[i];
        revocation_t revocation;
        if (record->key.len && record->value.len &&
            (record->key.ptr[0] == ACCOUNT_UNSETTLED ||
             record->key.ptr[0] == ACCOUNT_REVOKED_HOST) &&
            DECODE(arena, revocation, record->value, &revocation)) {
            int64_t delay_us = clock_wall_us() - revocation.change.at_us;
            metric_observe(self->metrics, METRIC_REVOCATION_SECONDS, delay_us > 0 ? delay_us : 0);
        }
    }
}

/* Applies the changes, after putting `replacement` in the place of the records if it is given. */
static void publish(directory_cache_t *self, record_set_t *replacement,
                    const account_records_t *page) {
    if (replacement || page->records.count) {
        for (size_t i = 0; i < LOCKS; i++)
            pthread_rwlock_wrlock(&self->locks[i].lock);
        if (replacement) {
            record_set_t old = self->records;
            self->records = *replacement;
            *replacement = old;
        }
        record_set_apply(&self->records, page->records);
        self->kinds = kinds_in(&self->records);
        for (size_t i = 0; i < LOCKS; i++)
            pthread_rwlock_unlock(&self->locks[i].lock);
        metric_set(self->metrics, METRIC_MIRROR_RECORDS, (int64_t)self->records.count);
    }
    if (!page->more)
        self->complete_at_ms = clock_steady_ms();
    self->edition += replacement || page->records.count;
    pthread_mutex_lock(&self->mutex);
    self->position = page->through;
    condvar_broadcast(&self->advanced);
    pthread_mutex_unlock(&self->mutex);
}

static status_t ask_for_changes(directory_cache_t *self, arena_t *arena, position_t after,
                                account_records_t *page) {
    changes_request_t request = {after};
    exchange_t exchange = EXCHANGE(ACCOUNT_CHANGES, &request, page);
    exchange.may_linger = self->may_linger;
    return client_ask(self->client, arena, &exchange, FOLLOW_TIMEOUT_MS, NULL);
}

/* The pages are from different moments, so the log is replayed over them before anyone looks. */
static status_t load_afresh(directory_cache_t *self, arena_t *arena, position_t from,
                            record_set_t *records) {
    snapshot_request_t request = {0};
    account_records_t page;
    exchange_t copy = EXCHANGE(ACCOUNTS_COPY, &request, &page);
    do {
        TRY(client_ask(self->client, arena, &copy, FOLLOW_TIMEOUT_MS, NULL));
        record_set_apply(records, page.records);
        if (page.records.count)
            request.after_key = page.records.items[page.records.count - 1].key;
    } while (page.more);
    while (from.index < copy.position.index) {
        TRY(ask_for_changes(self, arena, from, &page));
        if (page.missed)
            return ST_BUSY;
        record_set_apply(records, page.records);
        from = page.through;
    }
    metric_add(self->metrics, METRIC_MIRROR_COPIES, 1);
    publish(self, records, &(account_records_t){.through = from});
    return ST_OK;
}

static status_t follow_once(directory_cache_t *self, arena_t *arena) {
    account_records_t page;
    TRY(ask_for_changes(self, arena, self->position, &page));
    if (!page.missed) {
        publish(self, NULL, &page);
        time_revocations(self, arena, page.records);
        return ST_OK;
    }
    record_set_t records = {0};
    status_t status = load_afresh(self, arena, page.through, &records);
    record_set_free(&records);
    return status;
}

static void run(void *context) {
    directory_cache_t *self = context;
    arena_t arena = {0};
    while (!client_cluster_version(self->client) && !thread_should_stop(self->thread))
        client_await_cluster(self->client, 0, RETRY_MS);
    while (thread_pause(self->thread, follow_once(self, &arena) == ST_OK ? 0 : RETRY_MS))
        arena_reset(&arena);
    arena_free(&arena);
}

directory_cache_t *directory_cache_start(client_t *client, int64_t max_age_ms, metrics_t *metrics) {
    directory_cache_t *self = memory_new(sizeof *self);
    self->client = client;
    self->metrics = metrics;
    self->may_linger = max_age_ms / 10 >= IDLE_LINGER_MS;
    pthread_rwlockattr_t writer_first;
    pthread_rwlockattr_init(&writer_first);
    pthread_rwlockattr_setkind_np(&writer_first, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    for (size_t i = 0; i < LOCKS; i++)
        pthread_rwlock_init(&self->locks[i].lock, &writer_first);
    pthread_mutex_init(&self->mutex, NULL);
    thread_start(&self->thread, "sw-dir-cache", run, self);
    return self;
}

void directory_cache_stop(directory_cache_t **self_p) {
    directory_cache_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    record_set_free(&self->records);
    for (size_t i = 0; i < LOCKS; i++)
        pthread_rwlock_destroy(&self->locks[i].lock);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

bool directory_cache_is_loaded(const directory_cache_t *self) {
    return self->edition > 0;
}

uint64_t directory_cache_edition(const directory_cache_t *self) {
    return self->edition;
}

int64_t directory_cache_age_ms(const directory_cache_t *self) {
    return directory_cache_is_loaded(self) ? clock_steady_ms() - self->complete_at_ms : INT64_MAX;
}

bool directory_cache_has_any(const directory_cache_t *self, char kind) {
    return self->kinds >> (kind - 'A') & 1;
}

bool directory_cache_get(directory_cache_t *self, arena_t *arena, slice_t key,
                         const codec_type_t *type, void *value) {
    pthread_rwlock_t *lock = lock_for_reading(self);
    size_t at = record_set_seek(&self->records, key);
    bool is_there = at < self->records.count && slice_equal(self->records.items[at]->key, key);
    slice_t bytes = is_there ? arena_copy(arena, self->records.items[at]->value) : SLICE("");
    pthread_rwlock_unlock(lock);
    return codec_decode(arena, type, bytes, value) && is_there;
}

void directory_cache_visit(directory_cache_t *self, slice_t prefix,
                           void (*visit)(slice_t value, void *context), void *context) {
    pthread_rwlock_t *lock = lock_for_reading(self);
    for (size_t at = record_set_seek(&self->records, prefix);
         at < self->records.count && slice_starts_with(self->records.items[at]->key, prefix); at++)
        visit(self->records.items[at]->value, context);
    pthread_rwlock_unlock(lock);
}

void directory_cache_await(directory_cache_t *self, position_t position) {
    int64_t until_ms = clock_steady_ms() + AWAIT_MS;
    pthread_mutex_lock(&self->mutex);
    while ((self->position.epoch < position.epoch ||
            (self->position.epoch == position.epoch && self->position.index < position.index)) &&
           condvar_wait(&self->advanced, &self->mutex, until_ms))
        continue;
    pthread_mutex_unlock(&self->mutex);
}

void directory_cache_catch_up(directory_cache_t *self, arena_t *arena) {
    /* Any request that is answered at once tells the position. */
    exchange_t probe = EXCHANGE(CLUSTER_WATCH, NULL, NULL);
    if (client_ask(self->client, arena, &probe, AWAIT_MS, NULL) == ST_OK)
        directory_cache_await(self, probe.position);
}
