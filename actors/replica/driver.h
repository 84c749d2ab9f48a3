/* Runs the replicator on an actor's writer thread, with the real disk, sockets, etcd and clock. */
#ifndef ACTORS_REPLICA_DRIVER_H
#define ACTORS_REPLICA_DRIVER_H

#include "actors/runtime/engine_replica.h"
#include "proto/client/client.h"
#include "storage/replica/replica_state.h"

typedef struct driver driver_t;

typedef struct {
    engine_t *engine;
    network_t *network;
    client_t *client;
    const settings_t *settings;
    const identity_t *identity;
    slice_t endpoint, zone;
} driver_context_t;

/* Everything in `context` must outlive it. NULL on failure. */
driver_t *driver_new(const driver_context_t *context, const replica_state_t *state,
                     problem_t *problem);
void driver_destroy(driver_t **self_p);

/* Only the writer calls these three. driver_wait runs the replicator until something happens or the
 * time is up. A timeout of 0 means that writes are waiting. */
void driver_wait(driver_t *self, mailbox_t *inbox, int64_t timeout_ms);
/* Answers the messages between replicas, and refuses the writes unless the engine may take them
 * now. */
void driver_filter_requests(driver_t *self, queue_t *waiting, queue_t *answered);
bool driver_takes_writes(const driver_t *self);

/* These are for any thread. */
bool driver_is_primary(const driver_t *self);
bool driver_is_in_sync(const driver_t *self);
void driver_leave(driver_t *self);
bool driver_has_left(const driver_t *self);

#endif
