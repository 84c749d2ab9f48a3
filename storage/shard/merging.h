/* Taking in a record of another region's. Records may come twice and in any order, since slots move
 * and copies overlap logs; of two, the same one is kept everywhere. */
#ifndef STORAGE_SHARD_MERGING_H
#define STORAGE_SHARD_MERGING_H

#include "storage/core/change.h"
#include "storage/core/view.h"

/* Whether regions exchange that kind of record. */
bool merging_takes(char kind);

/* Adds the record to `change` if it is news. Two histories of a code can differ only after a region
 * has lost data; a tombstone then wins, or else what comes from the code's decider. */
status_t merging_take(const view_t *view, change_t *change, slice_t key, slice_t value,
                      bool is_from_decider);

#endif
