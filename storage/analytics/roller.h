/* Adding clicks to the rollups and totals of a generation. */
#ifndef STORAGE_ANALYTICS_ROLLER_H
#define STORAGE_ANALYTICS_ROLLER_H

#include "storage/analytics/rollup.h"
#include "storage/core/journal.h"

typedef struct {
    journal_t *journal;
    uint64_t generation;
    /* Rollups with keys up to this one also go to the next generation, as a rebuild has copied them
     * there already. Empty for none. */
    slice_t copied_through;
} roller_t;

/* Adds an entry of the click log, or gives ST_CORRUPT. */
status_t roller_add_entry(const roller_t *self, slice_t entry, problem_t *problem);

/* Adds a rollup that is stored under that key in any generation. */
void roller_add_rollup(const roller_t *self, slice_t key, slice_t value);

#endif
