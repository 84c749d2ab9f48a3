/* What every actor answers for a backup. */
#ifndef ACTORS_RUNTIME_BACKUPS_H
#define ACTORS_RUNTIME_BACKUPS_H

#include "actors/runtime/actor.h"

/* These are long reads, so no redirect waits for them. */
handler_fn backups_make_checkpoint, backups_keep_checkpoint, backups_sum_file, backups_read_file,
    backups_drop_checkpoint;
/* This is a quick read, so that long reads do not delay a continuous backup. */
handler_fn backups_read_changes;

void backups_publish_metrics(const call_t *call);

#endif
