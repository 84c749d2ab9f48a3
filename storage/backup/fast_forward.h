/* The last step of a restore: moves the restored stores past every ID, log position and cluster
 * version that the lost deployment can have reached, so that none is used twice. */
#ifndef STORAGE_BACKUP_FAST_FORWARD_H
#define STORAGE_BACKUP_FAST_FORWARD_H

#include "proto/base/clock.h"
#include "storage/backup/restored_stores.h"

/* By how much the clocks of the lost deployment and of the restore may differ. */
#define RESTORE_CLOCK_MARGIN_MS DAY_MS

typedef struct {
    restored_t *restored;
    restore_mark_t mark;
    bool is_out_of_ids; /* the counter cannot move that far, so it restarts with a new key */
} fast_forward_t;

/* Returns the first ID that cannot have been handed out by `now_ms`, given the counter's value at
 * `since_ms`. */
uint64_t fast_forward_counter_bound(uint64_t counter, int64_t since_ms, int64_t now_ms);

/* Works out the mark, and starts a new epoch in every store. `earlier` is the mark of the last
 * restore, or zeroed. */
status_t fast_forward_begin(fast_forward_t *self, const restore_mark_t *earlier);
/* After any replay: moves the counter, also past `used_ids`, renews the cluster record, and gives
 * each directory its identity. */
status_t fast_forward_finish(fast_forward_t *self, id_span_list_t used_ids);

#endif
