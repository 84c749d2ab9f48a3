#include "proto/client/follower_set.h"

#include <stdlib.h>

static void run(void *context) {
    follower_thread_t *self = context;
    arena_t arena = {0};
    while (thread_pause(self->thread, self->class->step(self->state, &arena)))
        arena_reset(&arena);
    arena_free(&arena);
}

static void stop_at(follower_set_t *self, size_t at) {
    follower_thread_t *follower = self->items[at];
    thread_stop(&follower->thread);
    self->class->end(follower->state);
    free(follower);
    self->items[at] = self->items[--self->count];
}

void follower_set_match(follower_set_t *self, const cluster_t *cluster) {
    const follower_class_t *class = self->class;
    for (size_t at = self->count; at-- > 0;) {
        const member_t *member = cluster_member(cluster, self->items[at]->member);
        if (!member || !class->is_wanted(cluster, member))
            stop_at(self, at);
    }
    for (size_t i = 0; i < cluster->members.count && self->count < COUNT_OF(self->items); i++) {
        const member_t *member = &cluster->members.items[i];
        size_t at = 0;
        while (at < self->count && self->items[at]->member != member->id)
            at++;
        if (at < self->count || !class->is_wanted(cluster, member))
            continue;
        follower_thread_t *follower = self->items[self->count++] = memory_new(sizeof *follower);
        *follower =
            (follower_thread_t){class, member->id, NULL, class->begin(self->context, member)};
        thread_start(&follower->thread, class->thread_name, run, follower);
    }
}

void follower_set_ask_to_stop(follower_set_t *self) {
    for (size_t at = 0; at < self->count; at++)
        thread_ask_to_stop(self->items[at]->thread);
}

void follower_set_stop(follower_set_t *self) {
    follower_set_ask_to_stop(self);
    while (self->count)
        stop_at(self, self->count - 1);
}
