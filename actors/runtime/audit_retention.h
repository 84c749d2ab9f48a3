/* Removes the audit entries that are older than --audit-retention-days. A primary walks over its
 * records a little at each tick, and logs what it removes, so replicas and slot moves follow. Other
 * regions are not told: each prunes its own copy. */
#ifndef ACTORS_RUNTIME_AUDIT_RETENTION_H
#define ACTORS_RUNTIME_AUDIT_RETENTION_H

#include "actors/runtime/actor.h"
#include "proto/model/links/audit.h"
#include "storage/core/key.h"

/* Where the walk is. It starts zeroed. */
typedef struct {
    key_builder_t next_key;
    int64_t due_at_ms;
} pruning_t;

typedef struct {
    key_range_t range;
    bool (*is_entry)(const call_t *call, slice_t key);
    /* Adds the entry's removal to the call's change. */
    status_t (*remove)(call_t *call, slice_t key, const audit_entry_t *entry);
} audit_records_t;

/* Entries from before this time are not shown, whether or not they are removed yet. */
int64_t audit_kept_since_us(const call_t *call);

status_t audit_prune_some(call_t *call, pruning_t *pruning, const audit_records_t *records);

#endif
