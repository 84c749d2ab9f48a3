/* Another region, with a tracker for each of its actors that has something to follow. */
#ifndef ACTORS_JOBS_REGIONS_PEER_REGION_H
#define ACTORS_JOBS_REGIONS_PEER_REGION_H

#include "actors/jobs/regions/log_reader_thread.h"

/* Zeroed is none. */
typedef struct {
    uint64_t deployment;
    struct {
        uint64_t member;
        log_reader_thread_t *log_reader_thread;
    } tracked[CLUSTER_MAX_MEMBERS];
    size_t count;
    int64_t complete_at_ms; /* or when it was first listed */
} peer_region_t;

typedef struct {
    peer_status_t status;
    /* With its links and its directory, as they were after any restore or move. */
    bool is_caught_up;
    /* And all of its shards had by then stopped deciding this region's codes. */
    bool knows_handover;
    bool knows_restore; /* it lists this copy of this region, and no earlier one */
    uint64_t takeovers; /* that it has heard of */
} standing_with_t;

/* Starts and stops trackers to match what the region consists of now. */
standing_with_t peer_region_keep_up(peer_region_t *self, client_t *client, arena_t *arena,
                                    const cluster_t *here, const region_t *region);
void peer_region_ask_to_stop(peer_region_t *self);
void peer_region_stop(peer_region_t *self);

#endif
