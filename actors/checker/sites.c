#include "actors/checker/sites.h"

#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/base/table.h"

enum { TURN_PLACES = 16384, MAX_ORIGINS = 1024 };

typedef struct {
    int64_t until_ms;
    size_t len;
    char digest[];
} robots_t;

struct sites {
    pthread_mutex_t lock;
    int64_t pause_ms;
    int64_t free_at_ms[TURN_PLACES]; /* hosts that share a place only wait longer */
    table_t *robots;
};

sites_t *sites_new(int64_t pause_ms) {
    sites_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    self->pause_ms = pause_ms;
    self->robots = table_new(free);
    return self;
}

void sites_destroy(sites_t **self_p) {
    if (!*self_p)
        return;
    table_destroy(&(*self_p)->robots);
    free(*self_p);
    *self_p = NULL;
}

/* Returns the next free turn from `from_ms` on, and puts the one after it `step_ms` later. */
static int64_t advance(sites_t *self, slice_t host, int64_t from_ms, int64_t step_ms) {
    int64_t *free_at_ms = &self->free_at_ms[random_hash(host, 0) % TURN_PLACES];
    pthread_mutex_lock(&self->lock);
    int64_t turn_ms = *free_at_ms > from_ms ? *free_at_ms : from_ms;
    *free_at_ms = turn_ms + step_ms;
    pthread_mutex_unlock(&self->lock);
    return turn_ms;
}

int64_t sites_wait_ms(sites_t *self, slice_t host, int64_t now_ms) {
    return advance(self, host, now_ms, 0) - now_ms;
}

int64_t sites_take_turn(sites_t *self, slice_t host, int64_t now_ms) {
    return advance(self, host, now_ms, self->pause_ms) - now_ms;
}

void sites_keep_away(sites_t *self, slice_t host, int64_t until_ms) {
    advance(self, host, until_ms, 0);
}

bool sites_recall_robots(sites_t *self, arena_t *arena, slice_t origin, int64_t now_ms,
                         slice_t *digest) {
    pthread_mutex_lock(&self->lock);
    const robots_t *robots = table_get(self->robots, origin);
    bool is_known = robots && now_ms < robots->until_ms;
    if (is_known)
        *digest = arena_copy(arena, slice_at(robots->digest, robots->len));
    pthread_mutex_unlock(&self->lock);
    return is_known;
}

void sites_keep_robots(sites_t *self, slice_t origin, int64_t now_ms, slice_t digest) {
    robots_t *robots = memory_new(sizeof *robots + digest.len);
    *robots = (robots_t){now_ms + HOUR_MS, digest.len};
    slice_copy_to(robots->digest, digest);
    pthread_mutex_lock(&self->lock);
    if (table_count(self->robots) >= MAX_ORIGINS)
        table_clear(self->robots);
    table_put(self->robots, origin, robots);
    pthread_mutex_unlock(&self->lock);
}
