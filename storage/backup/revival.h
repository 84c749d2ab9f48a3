/* Turning the stores of a backup into a deployment that follows the lost one: past every ID, log
 * position and cluster version that that one can have reached. */
#ifndef STORAGE_BACKUP_REVIVAL_H
#define STORAGE_BACKUP_REVIVAL_H

#include "proto/base/clock.h"
#include "storage/backup/archive.h"

/* By how much the clocks of the lost deployment and of the restore may differ. */
#define REVIVAL_CLOCK_MARGIN_MS DAY_MS

typedef struct {
    const manifest_t *manifest;
    const char *const *directories; /* one for each store, with its files in db/ */
    int64_t now_ms;
    arena_t *arena;
    problem_t *problem;

    restore_mark_t mark; /* after revival_plan */
    bool is_out_of_ids;  /* the counter cannot move that far, so it starts over under a new key */
} revival_t;

/* Works out the mark, and changes nothing. `earlier` is that of the last restore, or zeroed. */
status_t revival_plan(revival_t *self, const restore_mark_t *earlier);
/* Writes it to the stores, and gives each directory its identity. */
status_t revival_apply(revival_t *self);

#endif
