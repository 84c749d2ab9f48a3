/* Another region, with a log reader for each of its actors that has something to follow. */
#ifndef ACTORS_JOBS_REGIONS_PEER_REGION_H
#define ACTORS_JOBS_REGIONS_PEER_REGION_H

#include "proto/client/client.h"
#include "proto/client/follower_set.h"

/* Zeroed is none. */
typedef struct {
    uint64_t number, deployment;
    client_t *here, *there;
    follower_set_t readers;
    int64_t complete_at_ms; /* when this region last had all its changes, or first listed it */
} peer_region_t;

typedef struct {
    peer_status_t status;
    /* This region has the peer's links and directory, as they were after any restore or move. */
    bool is_caught_up;
    /* And all of the peer's shards had by then stopped deciding this region's codes. */
    bool knows_handover;
    bool knows_restore; /* the peer lists this copy of this region, and no earlier one */
    uint64_t takeovers; /* how many the peer has heard of */
} peer_progress_t;

/* Starts and stops log readers to match the region's present members, and sums up their progress.
 */
peer_progress_t peer_region_update(peer_region_t *self, client_t *client, arena_t *arena,
                                   const cluster_t *here, const region_t *region);
void peer_region_stop(peer_region_t *self);

#endif
