/* Checkpoints are frozen copies of a running store, kept under `checkpoints/` in its data directory
 * while a backup reads them. Their table files are hard links, so they take little room until the
 * store replaces those tables. */
#ifndef STORAGE_BACKUP_CHECKPOINTS_H
#define STORAGE_BACKUP_CHECKPOINTS_H

#include "proto/wire/backup_messages.h"
#include "storage/core/store.h"

enum { CHECKPOINTS_MAX = 4 };

typedef struct checkpoints checkpoints_t;

/* Removes any checkpoints that an earlier run left behind. */
checkpoints_t *checkpoints_open(const char *directory);
/* Removes every checkpoint. */
void checkpoints_close(checkpoints_t **self_p);

/* The checkpoint has everything that was committed. Repeating an id returns the checkpoint that was
 * first made under it. */
status_t checkpoints_make(checkpoints_t *self, store_t *store, uint64_t id, int64_t now_ms,
                          arena_t *arena, checkpoint_t *made, problem_t *problem);

/* These two restart the checkpoint's idle timer, or give ST_NOT_FOUND. The second finds only the
 * files that the checkpoint lists. */
status_t checkpoints_keep(checkpoints_t *self, uint64_t id, int64_t now_ms, problem_t *problem);
status_t checkpoints_find_file(checkpoints_t *self, uint64_t id, slice_t name, int64_t now_ms,
                               arena_t *arena, const char **path, problem_t *problem);

/* Harmless to repeat. */
void checkpoints_drop(checkpoints_t *self, uint64_t id);
/* Drops the checkpoints that have been idle too long. Never waits for another thread. */
void checkpoints_drop_idle(checkpoints_t *self, int64_t now_ms);
unsigned checkpoints_count(const checkpoints_t *self);

/* When the last complete backup began, in Unix seconds, or 0. It is kept across restarts. */
int64_t checkpoints_last_backup_s(const checkpoints_t *self);
status_t checkpoints_note_backup(checkpoints_t *self, int64_t began_s, problem_t *problem);

#endif
