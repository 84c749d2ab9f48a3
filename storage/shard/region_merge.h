/* Merges a record from another region into a shard. Records may arrive twice and in any order,
 * since slots move and copies overlap with logs. Of two versions, every region keeps the same
 * one. */
#ifndef STORAGE_SHARD_REGION_MERGE_H
#define STORAGE_SHARD_REGION_MERGE_H

#include "storage/core/change.h"
#include "storage/core/view.h"

/* Whether regions exchange that kind of record. */
bool region_merge_exchanges(char kind);

/* Adds the record to `change` if it is newer than the stored one. Two histories of a code can
 * differ only after a region has lost data. A tombstone then wins, and otherwise the version from
 * the region that decides the code. */
status_t region_merge_record(const view_t *view, change_t *change, slice_t key, slice_t value,
                             bool is_from_decider);

#endif
