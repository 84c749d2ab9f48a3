/* What the driver's files share. */
#ifndef ACTORS_REPLICA_DRIVER_STATE_H
#define ACTORS_REPLICA_DRIVER_STATE_H

#include <stdatomic.h>

#include "actors/replica/checkpoint_download.h"
#include "actors/replica/core/replicator.h"
#include "actors/replica/driver.h"
#include "actors/replica/etcd_writer.h"
#include "actors/replica/peer_sockets.h"

struct driver {
    driver_context_t context;
    const char *role;
    replica_state_t first_state;
    replicator_t *replicator;
    peer_sockets_t *sockets;
    etcd_writer_t *etcd_writer;
    download_t *download;
    reload_cause_t reload_cause;
    disk_state_t disk;

    /* A copy of what is staged on the disk. */
    arena_t staged_arena;
    log_batch_t staged;

    roster_t applied_roster; /* the epoch and version that it last acted on */
    int64_t measured_at_ms, had_enough_at_ms;
    atomic_bool is_primary, is_in_sync, must_leave, has_left;
};

/* Fails if what is staged cannot be read, since that may have been acknowledged. Damage is the
 * exception, as a damaged replica never leads. */
status_t ports_open(driver_t *self, replicator_ports_t *ports, problem_t *problem);
/* Puts a checkpoint in place once it has arrived. */
void ports_finish_reload(driver_t *self);

#endif
