/* An archive is a directory that holds the backups of one deployment.
 *
 *   shortwire-backups   marks the directory; locked by whoever reads or removes backups
 *   backup-N            a manifest; written last, so a backup is whole or absent
 *   files/              the stores' files, by member, name, size and checksum
 *   log/                later changes, from a continuous backup (log_files.h)
 *   last-restore        how far the last restore from here moved the counter and the epoch
 *   *.lock              held while a backup is added, and by the continuous backup */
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
    F(R, 4, saved_store_list, stores) /* the directory's store is first */ \
    F(R, 5, u64, faults)              /* found in the stores when they were copied */ \
    F(R, 6, i64, frozen_at_ms)        /* no change is later than this; 0 in format 1 */ \
    F(R, 7, u64, log_after)           /* the last part of the log when it began; 0 for none */ \
    F(R, 8, flag, is_automatic)       /* the continuous backup took it, and expires it */
RECORD(manifest, MANIFEST_FIELDS);

#define RESTORE_MARK_FIELDS(F, R) \
    F(R, 1, i64, at_ms) \
    F(R, 2, u64, counter) \
    F(R, 3, u64, epoch) \
    F(R, 4, u64, newest_backup) /* at the time; later backups are already past this mark */
RECORD(restore_mark, RESTORE_MARK_FIELDS);
/* clang-format on */

/* Adding and following may run during a check or a restore, since they change no existing file. */
typedef enum {
    ARCHIVE_TO_CHECK,
    ARCHIVE_TO_RESTORE,
    ARCHIVE_TO_ADD,
    ARCHIVE_TO_FOLLOW
} archive_use_t;

/* For `min_free_mb`: a tenth of the disk, but from 128 MiB to 1 GiB. */
enum { ARCHIVE_USUAL_MIN_FREE = -1 };

/* An open archive. Its functions allocate results in `arena` and report failures in `problem`. */
typedef struct {
    arena_t *arena;
    problem_t *problem;
    const char *path;
    u64_list_t numbers; /* of its backups, rising */
    int lock;
    int64_t min_free_mb; /* that writing must leave on the disk */
} archive_t;

bool archive_exists(const char *path);
/* Opens and locks the archive. To add or to follow, it is created if it does not exist. Close it
 * even after a failure. */
status_t archive_open(archive_t *self, const char *path, archive_use_t use, arena_t *arena,
                      problem_t *problem);
void archive_close(archive_t *self);
/* Lists its backups again, as another process may have added or removed some. */
status_t archive_refresh(archive_t *self);
/* Gives ST_STORAGE, blaming ARCHIVE_ROOM_FIELD, if writing `bytes` would leave too little room. */
#define ARCHIVE_ROOM_FIELD "min_free_mb"
status_t archive_check_room(const archive_t *self, uint64_t bytes);

/* Returns the number of the newest backup, or 0 if there is none. */
uint64_t archive_newest(const archive_t *self);
/* Whether the names are safe to use in paths, and this version can read the stores. */
status_t store_file_check(const store_file_t *file, problem_t *problem);
status_t manifest_check(const manifest_t *manifest, problem_t *problem);
/* Returns the name of the subdirectory in which `serve` keeps that store. */
const char *manifest_store_name(const manifest_t *manifest, size_t index, arena_t *arena);
uint64_t manifest_bytes(const manifest_t *manifest);
/* Returns the time up to which the backup has changes. */
int64_t manifest_time_ms(const manifest_t *manifest);
/* NULL when the backup has no such member. */
const saved_store_t *manifest_store(const manifest_t *manifest, uint64_t member);

/* ST_CORRUPT when the manifest is damaged. */
status_t archive_load(archive_t *self, uint64_t number, manifest_t *manifest);
/* Gives the manifest the next number, and stores it. */
status_t archive_add(archive_t *self, manifest_t *manifest);
/* ST_REFUSED if it holds the backups of another deployment. */
status_t archive_check_deployment(archive_t *self, uint64_t deployment);
const char *archive_manifest_path(const archive_t *self, uint64_t number);

const char *archive_file_path(const archive_t *self, const saved_store_t *store,
                              const store_file_t *file);
/* ST_CORRUPT, naming the first file that is missing or differs from its checksum. */
status_t archive_verify(const archive_t *self, const manifest_t *manifest);
/* Makes a temporary data directory of symbolic links to a store's files. The caller removes it. */
status_t archive_link_store(archive_t *self, const saved_store_t *store, const char **directory);

/* Zeroed when there has been no restore. */
status_t archive_load_mark(archive_t *self, restore_mark_t *mark);
status_t archive_save_mark(archive_t *self, const restore_mark_t *mark);

#endif
