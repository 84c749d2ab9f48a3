/* The marker is a small file that records how far a store's synced writes have reached.
 *
 * RocksDB cannot tell a truncated or deleted write-ahead log from one that a crash ended. The
 * marker is therefore overwritten after each synced write, before anything is acknowledged. It is
 * not synced itself: after a kill it is exact, after a power cut it may be behind, and it is never
 * ahead.
 *
 * The marker is db/SYNCED, so that it moves with its database. A copy outside that directory
 * reveals when the whole directory has been replaced by an older one. */
#ifndef STORAGE_CORE_SYNC_MARKER_H
#define STORAGE_CORE_SYNC_MARKER_H

#include "proto/base/status.h"
#include "proto/wire/envelope.h"

#define MARKER_FILE "SYNCED"
/* Under `serve`, this is a folder with a copy for each role. For a single role it is the copy. */
#define MARKER_COPIES "synced"

/* Every field is a 64-bit number, and is stored as one. */
typedef struct {
    uint64_t role, member, deployment; /* enough to recreate a lost identity */
    position_t position;
    uint64_t manifest, manifest_bytes; /* as of the last opening or closing */
    /* The first and last write-ahead log written since the opening; 0 for none. */
    uint64_t first_log, last_log;
    uint64_t last_log_bytes;
    uint64_t last_sequence; /* of the last row in that log */
} marker_t;

/* Zeroed on failure: ST_NOT_FOUND, ST_CORRUPT, or ST_STORAGE if it may not be read. */
status_t marker_load(const char *path, marker_t *marker, problem_t *problem);

/* Writes it, and returns a descriptor for marker_update, or -1. A damaged marker is renamed. */
int marker_create(const char *path, const marker_t *marker, problem_t *problem);
/* Does nothing for -1. After a failed write the marker is merely behind, which is safe. */
void marker_update(int descriptor, const marker_t *marker);

/* Where the copy for the store in `directory` is kept, given the process's --data. */
const char *marker_copy_path(arena_t *arena, const char *data, const char *directory);

static inline bool marker_is_past(const marker_t *marker, position_t position) {
    return marker->position.epoch != position.epoch ? marker->position.epoch > position.epoch
                                                    : marker->position.index > position.index;
}

#endif
