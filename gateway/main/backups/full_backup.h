/* Taking one full backup of a running deployment, and removing those that it makes needless. */
#ifndef GATEWAY_MAIN_BACKUPS_FULL_BACKUP_H
#define GATEWAY_MAIN_BACKUPS_FULL_BACKUP_H

#include "gateway/cli/commands/command.h"
#include "storage/backup/retention.h"

typedef struct {
    const char *path;
    retention_t retention;
    int64_t min_free_mb;
    bool is_automatic;          /* the continuous backup is taking it */
    bool (*is_cancelled)(void); /* asked between the parts of files; may be NULL */
} backup_plan_t;

status_t full_backup_take(const invocation_t *invocation, const backup_plan_t *plan);

/* Only the removal, with the archive open to add. A failure is a warning. */
void full_backup_remove_old(archive_t *archive, retention_t retention);

#endif
