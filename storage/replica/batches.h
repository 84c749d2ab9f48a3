/* Reads and stores the batches of changes that replicas exchange. A follower stages a proposed
 * batch outside the log until it learns that the batch is committed, so the log and the records
 * never hold anything that must be undone. */
#ifndef STORAGE_REPLICA_BATCHES_H
#define STORAGE_REPLICA_BATCHES_H

#include "storage/core/journal.h"

/* Some of the committed changes that follow a position, in whole groups. ST_NOT_FOUND when the log
 * does not reach back so far, and ST_CHANGED when the position is from another history. */
status_t batches_read(const view_t *view, position_t after, position_t end, log_batch_t *batch);

/* A change that does nothing but begin an epoch. */
log_batch_t batches_epoch_start(arena_t *arena, position_t after, uint64_t epoch, int64_t now_ms);

/* Applies `committed` and then stages `staged`; either may be empty. Syncs, unless `was_staged`
 * says that the first is on this disk already and there is no second. */
status_t batches_store(journal_t *journal, const log_batch_t *committed, bool was_staged,
                       const log_batch_t *staged, int64_t now_ms, problem_t *problem);

/* Empty unless the staged one continues from `end`. */
status_t batches_load_staged(const view_t *view, position_t end, log_batch_t *staged);

#endif
