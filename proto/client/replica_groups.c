#include "proto/client/replica_groups.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { FAILOVER_TIMEOUT_MS = 6000 };

typedef struct {
    arena_t arena;
    roster_t roster;
    int64_t failing_since_ms; /* 0 while its primary is healthy */
} known_t;

struct groups {
    pthread_mutex_t lock;
    atomic_size_t count;
    atomic_bool needs_refresh;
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
            known->failing_since_ms = 0;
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

static const replica_t *choose(const known_t *known, replica_choice_t *choice) {
    const roster_t *roster = &known->roster;
    const replica_t *choices[REPLICAS_MAX] = {
        roster_replica(roster, choice->replica ? choice->replica : roster->primary)};
    choice->choices = 1;
    for (size_t i = 0; choice->may_be_stale && !choice->replica && i < roster->replicas.count; i++)
        if (roster->replicas.items[i].is_in_sync && roster->replicas.items[i].id != roster->primary)
            choices[choice->choices++] = &roster->replicas.items[i];
    if (!choice->tries)
        choice->first_choice = known->failing_since_ms != 0;
    return choices[(choice->first_choice + choice->tries++) % choice->choices];
}

bool groups_choose_replica(groups_t *self, replica_choice_t *choice, endpoint_t *endpoint) {
    if (!self->count)
        return false;
    pthread_mutex_lock(&self->lock);
    const known_t *known = find(self, choice->member);
    const replica_t *replica = known ? choose(known, choice) : NULL;
    choice->is_found = replica != NULL;
    if (replica) {
        choice->member = known->roster.member;
        choice->is_to_primary = replica->id == known->roster.primary;
        copy_endpoint(replica, endpoint);
    }
    pthread_mutex_unlock(&self->lock);
    return choice->is_found;
}

bool groups_report(groups_t *self, const replica_choice_t *choice, bool is_healthy,
                   int64_t now_ms) {
    pthread_mutex_lock(&self->lock);
    known_t *known = find(self, choice->member);
    int64_t since_ms = known->failing_since_ms ? known->failing_since_ms : now_ms;
    if (choice->is_to_primary)
        known->failing_since_ms = is_healthy ? 0 : since_ms;
    pthread_mutex_unlock(&self->lock);
    bool may_recover = now_ms - since_ms < FAILOVER_TIMEOUT_MS;
    if (!is_healthy && may_recover)
        self->needs_refresh = true;
    return may_recover;
}

bool groups_need_refresh(groups_t *self) {
    return atomic_exchange(&self->needs_refresh, false) || !self->count;
}
