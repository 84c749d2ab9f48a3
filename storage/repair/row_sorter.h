/* Sorts rows that arrive in any order and in several versions, and reads them back by key, each
 * with its newest value. The rows are kept in a temporary database, so memory is bounded. */
#ifndef STORAGE_REPAIR_ROW_SORTER_H
#define STORAGE_REPAIR_ROW_SORTER_H

#include "storage/core/view.h"
#include "storage/formats/row.h"

/* Orders the versions of a key. Two of the same rank are the same write. */
typedef struct {
    uint64_t major, minor;
} rank_t;

typedef struct row_sorter row_sorter_t;

/* NULL on failure. `problem` is also where later failures go. */
row_sorter_t *row_sorter_new(problem_t *problem);
void row_sorter_destroy(row_sorter_t **self_p);

/* A failure is reported later, by row_sorter_walk. */
void row_sorter_add(row_sorter_t *self, const row_t *row, rank_t rank);

/* The key and value are valid only during the call. */
typedef status_t row_sorter_visit_fn(void *context, slice_t key, slice_t value);

/* Visits the keys of a family that are not deleted, in order. `merge` may be NULL. Rows of other
 * families may be added meanwhile. */
status_t row_sorter_walk(row_sorter_t *self, family_t family, store_merge_fn *merge,
                         row_sorter_visit_fn *visit, void *context);

#endif
