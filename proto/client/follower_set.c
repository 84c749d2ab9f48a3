#include "proto/client/follower_set.h"

static void stop_at(follower_set_t *self, size_t at) {
    thread_stop(&self->items[at].thread);
    self->class->end(self->items[at].state);
    self->items[at] = self->items[--self->count];
}

void follower_set_match(follower_set_t *self, const cluster_t *cluster) {
    const follower_class_t *class = self->class;
    for (size_t at = self->count; at-- > 0;) {
        const member_t *member = cluster_member(cluster, self->items[at].member);
        if (!member || !class->is_wanted(cluster, member))
            stop_at(self, at);
    }
    for (size_t i = 0; i < cluster->members.count && self->count < COUNT_OF(self->items); i++) {
        const member_t *member = &cluster->members.items[i];
        size_t at = 0;
        while (at < self->count && self->items[at].member != member->id)
            at++;
        if (at < self->count || !class->is_wanted(cluster, member))
            continue;
        follower_thread_t *follower = &self->items[self->count++];
        *follower = (follower_thread_t){member->id, .state = class->begin(self->context, member)};
        thread_repeat(&follower->thread, class->thread_name, class->step, follower->state);
    }
}

void follower_set_ask_to_stop(follower_set_t *self) {
    for (size_t at = 0; at < self->count; at++)
        thread_ask_to_stop(self->items[at].thread);
}

void follower_set_stop(follower_set_t *self) {
    follower_set_ask_to_stop(self);
    while (self->count)
        stop_at(self, self->count - 1);
}
