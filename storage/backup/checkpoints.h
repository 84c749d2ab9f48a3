/* Frozen copies of a running store, kept under `checkpoints/` in its data directory while a backup
 * reads them. Their table files are hard links, so they cost little until the store moves on. */
#ifndef STORAGE_BACKUP_CHECKPOINTS_H
#define STORAGE_BACKUP_CHECKPOINTS_H

#include "proto/wire/backup_messages.h"
#include "storage/core/store.h"

enum { CHECKPOINTS_MAX = 4 };

typedef struct checkpoints checkpoints_t;

/* Removes those that an earlier run left. */
checkpoints_t *checkpoints_open(const char *directory);
/* Removes them all. */
void checkpoints_close(checkpoints_t **self_p);

/* The copy has everything that was committed. Making an id again lists the first copy again. */
status_t checkpoints_make(checkpoints_t *self, store_t *store, uint64_t id, int64_t now_ms,
                          arena_t *arena, checkpoint_t *made, problem_t *problem);

/* These two renew it, or give ST_NOT_FOUND. The second finds only the files on its list. */
status_t checkpoints_keep(checkpoints_t *self, uint64_t id, int64_t now_ms, problem_t *problem);
status_t checkpoints_find_file(checkpoints_t *self, uint64_t id, slice_t name, int64_t now_ms,
                               arena_t *arena, const char **path, problem_t *problem);

/* Harmless to repeat. */
void checkpoints_drop(checkpoints_t *self, uint64_t id);
/* Never waits for another thread. */
void checkpoints_drop_idle(checkpoints_t *self, int64_t now_ms);
unsigned checkpoints_count(const checkpoints_t *self);

/* When the last complete backup began, in Unix seconds, or 0. It outlasts a restart. */
int64_t checkpoints_last_backup_s(const checkpoints_t *self);
status_t checkpoints_note_backup(checkpoints_t *self, int64_t began_s, problem_t *problem);

#endif
