/* What a shard knows of its slots. It stores this, so that it can start while the directory is
 * down, and a move survives its crash. */
#ifndef STORAGE_SHARD_OWNERSHIP_H
#define STORAGE_SHARD_OWNERSHIP_H

#include "proto/model/cluster/cluster.h"
#include "storage/core/change.h"
#include "storage/core/view.h"

typedef struct {
    uint64_t cluster_version; /* of the last cluster record that was applied */
    slot_set_t owned;
    slot_set_t stale;    /* not owned, with records that are still to be removed */
    uint64_t move_id;    /* of the move that it is a part of, or 0 */
    slot_set_t moving;   /* that move's slots: owned by its source, not yet by its target */
    bool is_fenced;      /* the source has stopped serving them */
    uint64_t deliveries; /* how many batches of the move the target has applied */
    region_ownership_t region_ownership;
} ownership_t;

status_t ownership_load(const view_t *view, ownership_t *self);
void ownership_save(const ownership_t *self, arena_t *arena, change_t *change);

slot_set_t ownership_served(const ownership_t *self);

/* Applies a newer cluster record. A move that the record no longer lists has ended: it is complete
 * if the slot map says so, and is rolled back otherwise. Returns false if the map gives this shard
 * slots whose records it never received; it does not take those. */
bool ownership_follow(ownership_t *self, const cluster_t *cluster, uint64_t member);

#endif
