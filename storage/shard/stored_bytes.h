/* How many bytes a store keeps for each tenant, as slot counters under INDEX_BYTES.
 *
 * A store of version 1 has no such counters, so each replica counts its records once, slot by slot,
 * while it runs. A derived row says how far it is, and changes in later slots add nothing yet. The
 * directory counts all its records under slot 0. */
#ifndef STORAGE_SHARD_STORED_BYTES_H
#define STORAGE_SHARD_STORED_BYTES_H

#include "proto/model/cluster/slot_set.h"
#include "storage/core/journal.h"

/* Adds a record to its tenant's count, or takes it off. */
void stored_bytes_add(journal_t *journal, slice_t tenant_id, unsigned slot, slice_t key,
                      slice_t value, bool is_present);

/* The number of slots, from 0 on, that are counted. */
status_t stored_bytes_counted_slots(const view_t *view, unsigned *count);
void stored_bytes_set_counted_slots(journal_t *journal, unsigned count);

/* The committed sum in those slots. It is too low unless `is_complete` gets set. */
status_t stored_bytes_sum(const view_t *view, slice_t tenant_id, const slot_set_t *slots,
                          uint64_t *bytes, bool *is_complete);

#endif
