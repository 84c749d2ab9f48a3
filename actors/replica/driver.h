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
} driver_parts_t;

/* All the parts must outlive it. NULL on failure. */
driver_t *driver_new(const driver_parts_t *parts, const standing_t *standing, problem_t *problem);
void driver_destroy(driver_t **self_p);

/* These three are the writer's. The first goes about the replica's business until something has
 * happened, or the time is up; a time of 0 says that writes are waiting. */
void driver_wait(driver_t *self, mailbox_t *inbox, int64_t timeout_ms);
/* Answers the group's own messages, and the writes too unless the engine may now take them. */
void driver_screen(driver_t *self, queue_t *waiting, queue_t *answered);
bool driver_takes_writes(const driver_t *self);

/* These are for any thread. */
bool driver_is_primary(const driver_t *self);
bool driver_is_in_sync(const driver_t *self);
void driver_leave(driver_t *self);
bool driver_has_left(const driver_t *self);

#endif
