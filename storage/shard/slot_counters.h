/* Derived counters that a shard keeps for each slot, so that slots which are arriving or have left
 * can be excluded from a sum. Many slots share a row, and a write group writes each row once. */
#ifndef STORAGE_SHARD_SLOT_COUNTERS_H
#define STORAGE_SHARD_SLOT_COUNTERS_H

#include "proto/model/cluster/slot_set.h"
#include "storage/core/journal.h"

/* `index` is INDEX_COUNT, INDEX_IMPORTED or INDEX_BYTES. The amount is visible once the group is
 * committed. */
void slot_counters_add(journal_t *journal, char index, slice_t tenant_id, unsigned slot,
                       int64_t amount);

/* The committed amount in those slots: a tenant's links (all tenants' for an empty id), or the
 * imported clicks of its links, including deleted ones. */
status_t slot_counters_sum(const view_t *view, char index, slice_t tenant_id,
                           const slot_set_t *slots, uint64_t *sum);

#endif
