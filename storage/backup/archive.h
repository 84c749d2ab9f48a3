/* A directory of backups of one deployment.
 *
 *     shortwire-backups     marks the directory, and is its lock
 *     backup-N              a manifest; written last, so a backup is whole or absent
 *     files/                the stores' files, by member, name, size and checksum
 *     last-restore          how far ahead the last restore from here started
 */
#ifndef STORAGE_BACKUP_ARCHIVE_H
#define STORAGE_BACKUP_ARCHIVE_H

#include "proto/base/status.h"
#include "proto/wire/backup_messages.h"

/* clang-format off */
#define SAVED_STORE_FIELDS(F, R) \
    F(R, 1, u64, member) \
    F(R, 2, u64, role) \
    F(R, 3, u64, format) \
    F(R, 4, store_file_list, files)
RECORD(saved_store, SAVED_STORE_FIELDS);
LIST(saved_store);

#define MANIFEST_FIELDS(F, R) \
    F(R, 1, u64, number) \
    F(R, 2, u64, deployment) \
    F(R, 3, i64, began_at_ms) \
    F(R, 4, saved_store_list, stores) /* the directory's first */ \
    F(R, 5, u64, faults)              /* that the stores had already when they were copied */
RECORD(manifest, MANIFEST_FIELDS);

#define RESTORE_MARK_FIELDS(F, R) \
    F(R, 1, i64, at_ms) \
    F(R, 2, u64, counter) \
    F(R, 3, u64, epoch) \
    F(R, 4, u64, newest_backup) /* at the time; later ones know nothing less than this mark */
RECORD(restore_mark, RESTORE_MARK_FIELDS);
/* clang-format on */

typedef enum { ARCHIVE_TO_CHECK, ARCHIVE_TO_RESTORE, ARCHIVE_TO_ADD } archive_use_t;

/* Everything that it returns is in `arena`, and its failures go to `problem`. */
typedef struct {
    arena_t *arena;
    problem_t *problem;
    const char *path;
    u64_list_t numbers; /* of its backups, rising */
    int lock;
} archive_t;

bool archive_exists(const char *path);
/* Locks it; to add, it is made if need be. Close it even after a failure. */
status_t archive_open(archive_t *self, const char *path, archive_use_t use, arena_t *arena,
                      problem_t *problem);
void archive_close(archive_t *self);

/* 0 when it has no backup. */
uint64_t archive_newest(const archive_t *self);
/* Whether the names are safe to use in paths, and this version can read the stores. */
status_t store_file_check(const store_file_t *file, problem_t *problem);
status_t manifest_check(const manifest_t *manifest, problem_t *problem);
/* What serve calls a store's subdirectory. */
const char *manifest_store_name(const manifest_t *manifest, size_t index, arena_t *arena);
uint64_t manifest_bytes(const manifest_t *manifest);

/* ST_CORRUPT when the manifest is damaged. */
status_t archive_load(archive_t *self, uint64_t number, manifest_t *manifest);
/* Gives the manifest the next number, and stores it. */
status_t archive_add(archive_t *self, manifest_t *manifest);
/* Removes all but the newest `keep` backups, and the files that no backup needs. */
status_t archive_prune(archive_t *self, size_t keep);

const char *archive_file_path(const archive_t *self, const saved_store_t *store,
                              const store_file_t *file);
/* Makes a temporary data directory of links to a store's files, for the caller to remove. */
status_t archive_lay_out(archive_t *self, const saved_store_t *store, const char **directory);

/* Zeroed when there has been no restore. */
status_t archive_load_mark(archive_t *self, restore_mark_t *mark);
status_t archive_save_mark(archive_t *self, const restore_mark_t *mark);

#endif
