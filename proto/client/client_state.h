/* What the files of the client share. client.c follows the cluster record, and requests.c routes
 * and retries requests. */
#ifndef PROTO_CLIENT_CLIENT_STATE_H
#define PROTO_CLIENT_CLIENT_STATE_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "proto/base/condvar.h"
#include "proto/client/client.h"
#include "proto/client/io_thread.h"
#include "proto/client/replica_groups.h"
#include "proto/client/roster_poller.h"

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
    roster_poller_t *roster_poller; /* NULL when the rosters come from etcd */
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

#endif
