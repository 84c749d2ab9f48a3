/* A restore's sources of later changes besides the log: a later backup, and old data directories.
 */
#ifndef GATEWAY_MAIN_BACKUPS_LATER_DATA_H
#define GATEWAY_MAIN_BACKUPS_LATER_DATA_H

#include "storage/backup/replay.h"

/* Replays the newest whole backup that is later than the restored one, if there is any. */
status_t later_backup_replay(replay_t *replay, replay_mode_t mode, archive_t *archive);

typedef struct {
    role_t role;
    const char *path;
} old_store_t;

typedef struct {
    old_store_t *items;
    size_t count;
} old_store_list_t;

/* Finds the stores in the data directories that commas separate, each serve's or one role's.
 * Refuses one that is in use, or is another deployment's. */
status_t old_stores_find(const char *paths, uint64_t deployment, arena_t *arena,
                         old_store_list_t *stores, problem_t *problem);
/* Replays what can be read of them, and says what that was. */
status_t old_stores_replay(replay_t *replay, replay_mode_t mode, old_store_list_t stores);

#endif
