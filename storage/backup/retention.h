/* Retention: choosing which backups to keep, and removing the others. */
#ifndef STORAGE_BACKUP_RETENTION_H
#define STORAGE_BACKUP_RETENTION_H

#include "storage/backup/archive.h"

typedef struct {
    uint64_t count; /* at most this many backups; 0 for any number */
    int64_t days;   /* how far back automatic backups reach; 0 keeps them all */
} retention_t;

/* Sets `stays` for each manifest, oldest first. The newest backup without faults always stays. */
void retention_choose(retention_t self, const manifest_t *manifests, size_t count, int64_t now_ms,
                      bool *stays);

/* Removes the backups that do not stay, and the files and the log that only they need. The archive
 * must be open to add. ST_BUSY during a check or a restore. */
status_t retention_apply(retention_t self, archive_t *archive, int64_t now_ms, size_t *removed);

#endif
