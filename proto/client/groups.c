#include "proto/client/groups.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { FAILOVER_TIMEOUT_MS = 6000 };

typedef struct {
    arena_t arena;
    roster_t roster;
    int64_t troubled_since_ms; /* 0 while its primary is well */
} known_t;

struct groups {
    pthread_mutex_t lock;
    atomic_size_t count;
    atomic_bool wants_news;
    known_t known[CLUSTER_MAX_MEMBERS];
};

groups_t *groups_new(void) {
    groups_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void groups_destroy(groups_t **self_p) {
    groups_t *self = *self_p;
    for (size_t i = 0; self && i < self->count; i++)
        arena_free(&self->known[i].arena);
    free(self);
    *self_p = NULL;
}

static known_t *find(groups_t *self, uint64_t member) {
    for (known_t *known = self->known; known < self->known + self->count; known++)
        if (member ? known->roster.member == member : known->roster.role == ROLE_DIRECTORY)
            return known;
    return NULL;
}

static void copy_endpoint(const replica_t *replica, endpoint_t *endpoint) {
    *slice_copy_to(endpoint->text, slice_head(replica->endpoint, sizeof endpoint->text - 1)) = '\0';
}

bool groups_take(groups_t *self, const roster_t *roster, endpoint_t *deposed) {
    bool deposes = false;
    pthread_mutex_lock(&self->lock);
    known_t *known = find(self, roster->member);
    if (!known && self->count < COUNT_OF(self->known))
        known = &self->known[self->count++];
    if (known && roster_is_newer(roster, &known->roster)) {
        deposes = known->roster.primary && known->roster.primary != roster->primary;
        if (deposes)
            copy_endpoint(roster_replica(&known->roster, known->roster.primary), deposed);
        if (roster->epoch != known->roster.epoch)
            known->troubled_since_ms = 0;
        arena_reset(&known->arena);
        known->roster = roster_copy(&known->arena, roster);
    }
    pthread_mutex_unlock(&self->lock);
    return deposes;
}

roster_list_t groups_list(groups_t *self, arena_t *arena) {
    roster_list_t rosters = {0};
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->count; i++) {
        roster_t copy = roster_copy(arena, &self->known[i].roster);
        LIST_ADD(arena, rosters) = copy;
    }
    pthread_mutex_unlock(&self->lock);
    return rosters;
}

static const replica_t *choose(const known_t *known, course_t *course) {
    const roster_t *roster = &known->roster;
    const replica_t *choices[REPLICAS_MAX] = {
        roster_replica(roster, course->replica ? course->replica : roster->primary)};
    course->choices = 1;
    for (size_t i = 0; course->may_be_stale && !course->replica && i < roster->replicas.count; i++)
        if (roster->replicas.items[i].is_in_sync && roster->replicas.items[i].id != roster->primary)
            choices[course->choices++] = &roster->replicas.items[i];
    if (!course->tries)
        course->first_choice = known->troubled_since_ms != 0;
    return choices[(course->first_choice + course->tries++) % course->choices];
}

bool groups_steer(groups_t *self, course_t *course, endpoint_t *endpoint) {
    if (!self->count)
        return false;
    pthread_mutex_lock(&self->lock);
    const known_t *known = find(self, course->member);
    const replica_t *replica = known ? choose(known, course) : NULL;
    course->is_found = replica != NULL;
    if (replica) {
        course->member = known->roster.member;
        course->is_to_primary = replica->id == known->roster.primary;
        copy_endpoint(replica, endpoint);
    }
    pthread_mutex_unlock(&self->lock);
    return course->is_found;
}

bool groups_report(groups_t *self, const course_t *course, bool is_well, int64_t now_ms) {
    pthread_mutex_lock(&self->lock);
    known_t *known = find(self, course->member);
    int64_t since_ms = known->troubled_since_ms ? known->troubled_since_ms : now_ms;
    if (course->is_to_primary)
        known->troubled_since_ms = is_well ? 0 : since_ms;
    pthread_mutex_unlock(&self->lock);
    bool has_hope = now_ms - since_ms < FAILOVER_TIMEOUT_MS;
    if (!is_well && has_hope)
        self->wants_news = true;
    return has_hope;
}

bool groups_want_news(groups_t *self) {
    return atomic_exchange(&self->wants_news, false) || !self->count;
}
