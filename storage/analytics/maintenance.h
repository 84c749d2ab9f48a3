/* Pruning the click log, and rebuilding the rollups from it.
 *
 * A rebuild goes in small steps between other writes, and fills a second generation of rows while
 * stats are still read from the first. It copies the rollups of pruned days, then replays the log
 * until it has caught up, and switches. Each step is a change to one record, from which the work is
 * derived, so a rebuild goes on after a restart. */
#ifndef STORAGE_ANALYTICS_MAINTENANCE_H
#define STORAGE_ANALYTICS_MAINTENANCE_H

#include "storage/core/journal.h"

typedef enum { REBUILD_IDLE = 0, REBUILD_COPYING = 1, REBUILD_REPLAYING = 2 } rebuild_phase_t;

/* clang-format off */
#define MAINTENANCE_FIELDS(F, R) \
    F(R, 1, u64, generation)       /* the generation that stats are read from */ \
    F(R, 2, u64, first_whole_day)  /* earlier days may have lost events */ \
    F(R, 3, u64, phase) \
    F(R, 4, bytes, copied_through) /* the last key of this generation that was copied */ \
    F(R, 5, u64, next_entry)       /* the next log entry to replay */
RECORD(maintenance, MAINTENANCE_FIELDS);
/* clang-format on */

status_t maintenance_load(const view_t *view, maintenance_t *maintenance);

/* These two add their edits to `change`. Starting does nothing while a rebuild is running. */
status_t maintenance_start_rebuild(const view_t *view, change_t *change);
/* Does one step of the rebuild if one is running, and otherwise one step of pruning the events
 * before `first_kept_day`. Sets `has_more` if another step is needed. */
status_t maintenance_step(const view_t *view, uint64_t first_kept_day, change_t *change,
                          bool *has_more);

/* Derives every row of analytics. Deleting a log entry leaves the rollups as they are. */
derive_fn analytics_derive;

#endif
