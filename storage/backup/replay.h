/* Bringing the stores of a backup forward with what came later: the log of a continuous backup, a
 * later backup, or an old data directory.
 *
 * Shards and analytics take records as they take another region's: twice or out of order does no
 * harm. A link's records go to the shard that had its slot in the backup, so slot moves and
 * failovers since then do not matter. The directory's log is applied change by change while it has
 * no gap, and merged record by record otherwise. */
#ifndef STORAGE_BACKUP_REPLAY_H
#define STORAGE_BACKUP_REPLAY_H

#include "proto/base/table.h"
#include "storage/backup/log_files.h"
#include "storage/backup/removals.h"
#include "storage/backup/restored.h"

typedef enum {
    REPLAY_ALL,     /* the record is from before the moment to restore */
    REPLAY_REMOVALS /* it is from after, and counts only for what it takes away */
} replay_mode_t;

typedef struct {
    const restored_t *restored;
    removals_t *removals;
    /* Other regions have the links too and would bring them back, so none is rolled back. */
    bool keeps_all_links;

    uint64_t unreadable;     /* records that were passed over */
    int64_t gap_until_ms;    /* the log lacks changes from before then; 0 for none */
    id_span_list_t used_ids; /* what later allocators can have handed out */

    /* The directory's records wait here until replay_settle, so that only the last of each counts.
     */
    table_t *waiting;
    arena_t scratch;
} replay_t;

replay_t replay_start(const restored_t *restored, removals_t *removals);
void replay_end(replay_t *self);

/* All of one mode must be given and settled before the next, REPLAY_ALL first. */
status_t replay_record(replay_t *self, replay_mode_t mode, role_t role, slice_t key, slice_t value);
/* The log after a backup that was taken by hand may have aged out, which is no damage. */
bool replay_log_leads_on(const log_files_t *files, const manifest_t *manifest);
/* Takes the changes up to `until_ms` for REPLAY_ALL, and the later ones for REPLAY_REMOVALS. */
status_t replay_log(replay_t *self, replay_mode_t mode, const log_files_t *files, int64_t until_ms,
                    log_walk_t *walk);
status_t replay_settle(replay_t *self, replay_mode_t mode);

/* replay_links.c and replay_accounts.c */
status_t replay_shard_record(replay_t *self, replay_mode_t mode, slice_t key, slice_t value);
status_t replay_directory_record(replay_t *self, replay_mode_t mode, slice_t key, slice_t value);

#endif
