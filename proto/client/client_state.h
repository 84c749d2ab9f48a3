/* What the files of the client share. */
#ifndef PROTO_CLIENT_CLIENT_STATE_H
#define PROTO_CLIENT_CLIENT_STATE_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "proto/base/condvar.h"
#include "proto/client/client.h"
#include "proto/client/io_thread.h"
#include "proto/client/replica_groups.h"

enum { MAX_CHILDREN = 64 };

/* Lives on the stack of a thread that waits for the cluster record to change. */
typedef struct waiter {
    LIST_ENTRY(waiter) in_client;
    thread_t *thread;
} cluster_waiter_t;

struct client {
    network_t *network;
    client_t *parent; /* of a client for another region */
    int64_t started_at_ms;
    size_t failures; /* these three are the watcher's */
    uint64_t connected_version;
    int64_t connected_at_ms;
    uint64_t deployment;
    io_thread_t *io_thread;
    groups_t *groups;
    thread_t *roster_poller; /* NULL when the rosters come from etcd */
    int64_t poll_at_ms;      /* these two are its own */
    uint64_t polled_version;
    atomic_bool has_replicas;
    thread_t *watcher;
    uint64_t id_prefix;
    _Atomic uint64_t id_counter;
    _Atomic uint64_t version;
    _Atomic uint64_t minimum_program;
    _Atomic int64_t share_at_ms;
    _Atomic uint32_t region_ownership;
    atomic_bool is_stopping;

    pthread_mutex_t mutex;
    condvar_t changed;
    LIST_HEAD(, waiter) waiters;
    shared_cluster_t *known;
    endpoint_t directory;
    client_t *children[MAX_CHILDREN]; /* one for each deployment that has been asked for */
};

/* roster_poller.c. It stays idle until an answer has come from a replica. */
thread_step_fn roster_poller_step;

/* region_forwarding.c. Forwards the exchanges that an actor has answered with `elsewhere`. */
void forward_all(client_t *client, arena_t *arena, exchange_t *exchanges, size_t count,
                 int64_t give_up_at_ms);

/* moved_slots.c */
/* Answers a LINK_RESOLVE for a slot that is fenced from the source's copy, if the target confirms
 * that it has not taken the slot over. False, with the exchange unchanged, if that cannot be done.
 */
bool moved_resolve_fenced(client_t *client, arena_t *arena, exchange_t *resolve,
                          int64_t give_up_at_ms);
/* Exchanges cluster records with the slot's owner and both ends of the move under way, so that all
 * of them come to have the newest that any of them has. */
void moved_share_cluster(client_t *client, arena_t *arena, unsigned slot, int64_t give_up_at_ms);

#endif
