/* Derived sums that a shard keeps for each slot, so that what is arriving or has left is not
 * counted. Many slots share a row, and a group writes each row once. */
#ifndef STORAGE_SHARD_TALLIES_H
#define STORAGE_SHARD_TALLIES_H

#include "proto/model/cluster/slot_set.h"
#include "storage/core/journal.h"

/* `index` is INDEX_COUNT or INDEX_IMPORTED. It shows once the group is committed. */
void tally_add(journal_t *journal, char index, slice_t tenant_id, unsigned slot, int64_t amount);

status_t tally_sum(const view_t *view, char index, slice_t tenant_id, const slot_set_t *slots,
                   uint64_t *sum);

#endif
