#include "actors/checker/hosts.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/hash_table.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

enum { HOST_BUCKETS = 16384, MAX_ORIGINS = 1024, REACHABLE_KEPT = 3, ORIGIN_MAX_BYTES = 280 };

typedef struct {
    int64_t until_ms;
    size_t len;
    char rules[];
} robots_t;

struct hosts {
    pthread_mutex_t lock;
    int64_t pause_ms;
    int64_t free_at_ms[HOST_BUCKETS]; /* by hash; a collision only makes a host wait longer */
    hash_table_t *robots;
    char reachable[REACHABLE_KEPT][ORIGIN_MAX_BYTES];
    size_t reachable_count; /* ever noted; the oldest is overwritten */
};

hosts_t *hosts_new(int64_t pause_ms) {
    hosts_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    self->pause_ms = pause_ms;
    self->robots = hash_table_new(free);
    return self;
}

void hosts_destroy(hosts_t **self_p) {
    if (!*self_p)
        return;
    hash_table_destroy(&(*self_p)->robots);
    free(*self_p);
    *self_p = NULL;
}

/* Returns the earliest time for a request from `from_ms` on, and moves it `step_ms` later. */
static int64_t advance(hosts_t *self, slice_t host, int64_t from_ms, int64_t step_ms) {
    int64_t *free_at_ms = &self->free_at_ms[random_hash(host, 0) % HOST_BUCKETS];
    pthread_mutex_lock(&self->lock);
    int64_t start_ms = *free_at_ms > from_ms ? *free_at_ms : from_ms;
    *free_at_ms = start_ms + step_ms;
    pthread_mutex_unlock(&self->lock);
    return start_ms;
}

int64_t hosts_wait_ms(hosts_t *self, slice_t host, int64_t now_ms) {
    return advance(self, host, now_ms, 0) - now_ms;
}

int64_t hosts_reserve_request(hosts_t *self, slice_t host, int64_t now_ms) {
    return advance(self, host, now_ms, self->pause_ms) - now_ms;
}

void hosts_back_off(hosts_t *self, slice_t host, int64_t until_ms) {
    advance(self, host, until_ms, 0);
}

bool hosts_get_robots(hosts_t *self, arena_t *arena, slice_t origin, int64_t now_ms,
                      slice_t *rules) {
    pthread_mutex_lock(&self->lock);
    const robots_t *robots = hash_table_get(self->robots, origin);
    bool is_known = robots && now_ms < robots->until_ms;
    if (is_known)
        *rules = arena_copy(arena, slice_at(robots->rules, robots->len));
    pthread_mutex_unlock(&self->lock);
    return is_known;
}

void hosts_put_robots(hosts_t *self, slice_t origin, int64_t now_ms, slice_t rules) {
    robots_t *robots = memory_new(sizeof *robots + rules.len);
    *robots = (robots_t){now_ms + HOUR_MS, rules.len};
    slice_copy_to(robots->rules, rules);
    pthread_mutex_lock(&self->lock);
    if (hash_table_count(self->robots) >= MAX_ORIGINS)
        hash_table_clear(self->robots);
    hash_table_put(self->robots, origin, robots);
    pthread_mutex_unlock(&self->lock);
}

void hosts_note_reachable(hosts_t *self, slice_t origin) {
    pthread_mutex_lock(&self->lock);
    bool is_known = false;
    for (size_t i = 0; i < REACHABLE_KEPT; i++)
        is_known |= slice_is(origin, self->reachable[i]);
    if (!is_known)
        snprintf(self->reachable[self->reachable_count++ % REACHABLE_KEPT], ORIGIN_MAX_BYTES,
                 "%.*s", SLICE_ARG(origin));
    pthread_mutex_unlock(&self->lock);
}

text_list_t hosts_reachable(hosts_t *self, arena_t *arena) {
    text_list_t origins = {0};
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < MIN(self->reachable_count, REACHABLE_KEPT); i++)
        LIST_ADD(arena, origins) = arena_copy(arena, slice_of(self->reachable[i]));
    pthread_mutex_unlock(&self->lock);
    return origins;
}
