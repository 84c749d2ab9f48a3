/* Sorts rows that arrive in any order and in several versions, and reads them back by key, each
 * with its newest value. The rows are kept in a temporary database, so memory is bounded. */
#ifndef STORAGE_REPAIR_PILE_H
#define STORAGE_REPAIR_PILE_H

#include "storage/core/view.h"
#include "storage/formats/row.h"

/* Orders the versions of a key. Two of the same rank are the same write. */
typedef struct {
    uint64_t major, minor;
} rank_t;

typedef struct pile pile_t;

/* NULL on failure. `problem` is also where later failures go. */
pile_t *pile_new(problem_t *problem);
void pile_destroy(pile_t **self_p);

/* A failure is reported later, by pile_walk. */
void pile_add(pile_t *self, const row_t *row, rank_t rank);

/* The key and value are valid only during the call. */
typedef status_t pile_visit_fn(void *context, slice_t key, slice_t value, rank_t rank);

/* Visits the keys of a family that are not deleted, in order. `merge` may be NULL. Rows of other
 * families may be added meanwhile. */
status_t pile_walk(pile_t *self, family_t family, store_merge_fn *merge, pile_visit_fn *visit,
                   void *context);

#endif
