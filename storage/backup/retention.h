/* Which backups stay, and removing the others. */
#ifndef STORAGE_BACKUP_RETENTION_H
#define STORAGE_BACKUP_RETENTION_H

#include "storage/backup/archive.h"

typedef struct {
    uint64_t count; /* at most this many backups; 0 for any number */
    int64_t days;   /* the continuous backup's own reach this far back; 0 leaves them alone */
} retention_t;

/* Says for each manifest, oldest first, whether it stays. The newest without faults always does. */
void retention_choose(retention_t self, const manifest_t *manifests, size_t count, int64_t now_ms,
                      bool *stays);

/* Removes the backups that do not stay, and the files and the log that only they need. The archive
 * must be open to add. ST_BUSY during a check or a restore. */
status_t retention_apply(retention_t self, archive_t *archive, int64_t now_ms, size_t *removed);

#endif
