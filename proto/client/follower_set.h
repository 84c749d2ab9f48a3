/* One follower for each of some members of a cluster. Each has a thread of its own, so that a
 * member that stalls delays no other. Only one thread may use a set. */
#ifndef PROTO_CLIENT_FOLLOWER_SET_H
#define PROTO_CLIENT_FOLLOWER_SET_H

#include "proto/base/thread.h"
#include "proto/model/cluster/cluster.h"

typedef struct {
    const char *thread_name;
    bool (*is_wanted)(const cluster_t *cluster, const member_t *member);
    /* Makes the state that the next two are given. */
    void *(*begin)(void *context, const member_t *member);
    thread_step_fn *step;
    /* Frees the state, once the thread has ended. */
    void (*end)(void *state);
} follower_class_t;

typedef struct {
    uint64_t member;
    thread_t *thread;
    void *state;
} follower_thread_t;

/* Set the first two, and leave the rest zeroed. */
typedef struct {
    const follower_class_t *class;
    void *context;
    follower_thread_t items[CLUSTER_MAX_MEMBERS];
    size_t count;
} follower_set_t;

/* Starts and stops followers until there is one for each member that is wanted. */
void follower_set_match(follower_set_t *self, const cluster_t *cluster);
/* Does not wait, so that several sets can wind down at once. */
void follower_set_ask_to_stop(follower_set_t *self);
void follower_set_stop(follower_set_t *self);

#endif
