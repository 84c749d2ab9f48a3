/* The continuous backup: it stores every member's changes as they come, and has a full backup taken
 * whenever the changes alone would not do. */
#ifndef GATEWAY_MAIN_BACKUPS_FOLLOW_H
#define GATEWAY_MAIN_BACKUPS_FOLLOW_H

#include "gateway/main/backups/full_backup.h"

/* Runs until SIGTERM or SIGINT, or a failure that waiting cannot mend. */
status_t backup_follow(invocation_t *invocation, const backup_plan_t *plan);

#endif
