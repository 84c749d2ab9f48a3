/* What the repairs of the four roles share. */
#ifndef STORAGE_REPAIR_REBUILD_H
#define STORAGE_REPAIR_REBUILD_H

#include "storage/core/journal.h"
#include "storage/repair/readable_rows.h"
#include "storage/repair/repair.h"

/* Added to a number that may have risen further in the changes that are lost. It is far below the
 * margin by which a restore raises the same numbers. */
enum { REPAIR_JUMP = 1000000 };

typedef struct {
    repair_t *repair;
    readable_rows_t readable;
    journal_t *journal; /* of the new database */
    view_t view;        /* the journal's view; its arena is reset for each row */
} rebuild_t;

/* Applies a change without logging it. */
status_t rebuild_apply(rebuild_t *self, const change_t *change);
status_t rebuild_put(rebuild_t *self, slice_t key, slice_t value);

/* Visits the salvaged rows of a family, or the new database's records, and commits the changes. */
typedef status_t rebuild_visit_fn(rebuild_t *self, slice_t key, slice_t value, void *context);
status_t rebuild_walk_readable(rebuild_t *self, family_t family, store_merge_fn *merge,
                               rebuild_visit_fn *visit, void *context);
status_t rebuild_walk_records(rebuild_t *self, key_range_t range, rebuild_visit_fn *visit,
                              void *context);

/* Stores a salvaged record as it is. */
rebuild_visit_fn rebuild_copy;

void rebuild_note(rebuild_t *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Stores all of a revocation's rows again. A link's goes back into the set that gateways enforce,
 * until one of them has written it to the link. */
record_change_fn rebuild_revocation;

typedef status_t rebuild_role_fn(rebuild_t *self);
rebuild_role_fn rebuild_shard, rebuild_directory, rebuild_allocator, rebuild_analytics;

#endif
