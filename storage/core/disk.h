/* Checks whether the disk under a store is healthy, low on room or failing. Only the writer thread
 * may call these. */
#ifndef STORAGE_CORE_DISK_H
#define STORAGE_CORE_DISK_H

#include "proto/wire/replica_messages.h"
#include "storage/core/store.h"

/* Fills `problem` unless the disk is healthy. It asks the kernel for the free room each time. */
disk_state_t disk_check(store_t *store, problem_t *problem);

/* Whether a write has failed, and the database has not been reopened since. */
bool disk_has_failed(const store_t *store);

/* Whether half of the room that is kept free is left, or at least 32 MiB. */
bool disk_has_ample_reserve(const store_t *store);

/* Sets the free room below which writes are refused. */
void disk_keep_free(store_t *store, int64_t min_free_mb);

#endif
