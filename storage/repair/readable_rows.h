/* Collects every row that can still be read from a damaged database, for a repair and for a
 * restore with --salvage. */
#ifndef STORAGE_REPAIR_READABLE_ROWS_H
#define STORAGE_REPAIR_READABLE_ROWS_H

#include "storage/core/damage_scan.h"
#include "storage/repair/row_sorter.h"

typedef struct {
    row_sorter_t *sorter; /* the caller destroys it, also after a failure */
    damage_scan_t scan;   /* what is damaged */
    position_t position;  /* the newest change that the database is known to have held */
    uint64_t last_read;   /* the index of the newest one that could be read */
    /* Either no file that holds records is damaged, or the change log supplied what was lost. */
    bool has_all_records;
} readable_rows_t;

/* Reads the database under `directory`. It changes nothing there; its working files go under
 * $TMPDIR. Damage goes in `scan`, so a failure means that the reading itself could not be done.
 * Derived rows are left out unless `wants_derived`. */
status_t readable_rows_collect(const char *directory, bool wants_derived, arena_t *arena,
                               readable_rows_t *self, problem_t *problem);

#endif
