/* A simulated group: real replicators, with a disk, a network, an etcd and a clock that misbehave
 * as a seed says. It fails the test as soon as a guarantee is broken. */
#ifndef TESTS_UNIT_SUPPORT_WORLD_H
#define TESTS_UNIT_SUPPORT_WORLD_H

#include "actors/replica/core/replicator.h"

enum {
    WORLD_MAX_NODES = 5,
    WORLD_MAX_LOG = 4096,
    WORLD_MAX_EVENTS = 8192,
    WORLD_FAILOVER_MS = 400,
    WORLD_STEP_MS = 10
};

/* A change is one of these, as bytes. */
typedef struct {
    position_t position;
    uint64_t value;
} world_change_t;

typedef struct {
    replica_state_t state;
    uint64_t heeded_epoch; /* the highest, by the world's own reckoning */
    uint64_t outdated_id;  /* the replica of which this is an old copy; 0 for none */
    size_t length, trimmed;
    size_t staged_count;
    world_change_t staged[2];
    size_t unsynced; /* how many of the last changes were applied from `staged` without a sync */
    world_change_t log[WORLD_MAX_LOG];
} world_disk_t;

typedef struct world world_t;

typedef struct {
    world_t *world;
    char endpoint[32];
    replicator_t *replicator; /* NULL while it is down */
    world_disk_t disk;
    slice_t staged_slices[2];
    int64_t paused_until_ms, cut_until_ms, no_etcd_until_ms, full_until_ms;
    int64_t lease_ends_ms, lost_disk_at_ms;
    int64_t low_until_ms; /* it knows that it is low on room, but its writes succeed */
    bool is_reloading;
    bool is_damaged; /* it has found damage, which a restart makes it forget */
    world_change_t write[2];
    size_t write_count; /* while it waits for its followers */
    int64_t write_ends_at_ms;
} world_node_t;

typedef struct {
    enum { EVENT_SHIPMENT, EVENT_RECEIPT, EVENT_SWAP, EVENT_NEWS, EVENT_RELOADED } kind;
    int64_t at_ms;
    world_node_t *from, *to;
    roster_t known;
    slice_t bytes;
} world_event_t;

struct world {
    uint64_t seed, dice;
    int64_t now_ms;
    unsigned loss_percent, longest_delay_ms;
    arena_t arena;
    roster_t etcd;
    size_t node_count, event_count;
    world_node_t nodes[WORLD_MAX_NODES];
    world_event_t events[WORLD_MAX_EVENTS];

    world_change_t agreed[WORLD_MAX_LOG]; /* each change, as the first replica applied it */
    size_t agreed_length, acknowledged_length;
    unsigned acknowledged, reloads, healings;
};

/* The first node has founded the group; all are started. */
world_t *world_new(uint64_t seed, size_t node_count);
void world_destroy(world_t **self_p);

unsigned world_roll(world_t *self, unsigned sides);
/* Any primary takes a write at each step with that chance. */
void world_run(world_t *self, int64_t duration_ms, unsigned write_percent);

void world_start(world_node_t *node);
/* As in a power cut. */
void world_crash(world_node_t *node);
void world_wipe(world_node_t *node);

/* NULL unless one takes writes. */
world_node_t *world_primary(world_t *self);
/* Whether all are in sync, with every agreed change. */
bool world_is_settled(world_t *self);

#endif
