/* Tracks the continuous backups that follow an actor's log. Any thread may call these. */
#ifndef STORAGE_BACKUP_FOLLOWERS_H
#define STORAGE_BACKUP_FOLLOWERS_H

#include "proto/wire/backup_messages.h"

typedef struct backup_followers backup_followers_t;

backup_followers_t *backup_followers_new(int64_t now_ms);
void backup_followers_destroy(backup_followers_t **self_p);

/* Notes that a backup has the log through that index. */
void backup_followers_note(backup_followers_t *self, backup_progress_t progress, uint64_t index,
                           int64_t now_ms);

typedef struct {
    unsigned active; /* followers that asked in the last few seconds */
    /* The lowest index that a follower seen in the last hour still needs, or 0. */
    uint64_t needed_index;
    int64_t complete_until_ms; /* of the follower that is furthest ahead, or 0 */
    int64_t started_at_ms;     /* when tracking began */
} backup_following_t;

backup_following_t backup_followers_summary(backup_followers_t *self, int64_t now_ms);

#endif
