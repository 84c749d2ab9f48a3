/* What every actor answers for a backup. All are long reads, so no redirect waits for them. */
#ifndef ACTORS_SHELL_BACKUPS_H
#define ACTORS_SHELL_BACKUPS_H

#include "actors/shell/actor.h"

handler_fn backups_make_checkpoint, backups_keep_checkpoint, backups_sum_file, backups_read_file,
    backups_drop_checkpoint;

void backups_publish_metrics(const call_t *call);

#endif
