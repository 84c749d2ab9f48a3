#include "storage/backup/followers.h"

#include <stdlib.h>

#include "proto/base/clock.h"

/* Beyond this many, the one that has been silent longest is forgotten. */
enum { MAX_FOLLOWERS = 16 };

#define ACTIVE_MS (10 * SECOND_MS)
/* The log is kept this long for a backup that has stopped asking, so that it can resume without a
 * new full copy. */
#define LOG_KEPT_MS HOUR_MS

typedef struct {
    uint64_t id, index;
    int64_t heard_at_ms;
} follower_t;

struct backup_followers {
    pthread_mutex_t mutex;
    follower_t all[MAX_FOLLOWERS];
    int64_t complete_until_ms, started_at_ms;
};

backup_followers_t *backup_followers_new(int64_t now_ms) {
    backup_followers_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->mutex, NULL);
    self->started_at_ms = now_ms;
    return self;
}

void backup_followers_destroy(backup_followers_t **self_p) {
    if (*self_p)
        pthread_mutex_destroy(&(*self_p)->mutex);
    free(*self_p);
    *self_p = NULL;
}

void backup_followers_note(backup_followers_t *self, backup_progress_t progress, uint64_t index,
                           int64_t now_ms) {
    if (!progress.follower)
        return;
    pthread_mutex_lock(&self->mutex);
    follower_t *place = self->all;
    for (follower_t *each = place; each < self->all + MAX_FOLLOWERS; each++)
        if (place->id != progress.follower &&
            (each->id == progress.follower || each->heard_at_ms < place->heard_at_ms))
            place = each;
    *place = (follower_t){progress.follower, index, now_ms};
    int64_t until_ms = MIN(progress.complete_until_ms, now_ms);
    self->complete_until_ms = MAX(self->complete_until_ms, until_ms);
    pthread_mutex_unlock(&self->mutex);
}

backup_following_t backup_followers_summary(backup_followers_t *self, int64_t now_ms) {
    pthread_mutex_lock(&self->mutex);
    backup_following_t summary = {.complete_until_ms = self->complete_until_ms,
                                  .started_at_ms = self->started_at_ms};
    for (const follower_t *each = self->all; each < self->all + MAX_FOLLOWERS; each++) {
        if (!each->id || now_ms - each->heard_at_ms >= LOG_KEPT_MS)
            continue;
        summary.active += now_ms - each->heard_at_ms < ACTIVE_MS;
        uint64_t index = each->index ? each->index : 1;
        if (!summary.needed_index || index < summary.needed_index)
            summary.needed_index = index;
    }
    pthread_mutex_unlock(&self->mutex);
    return summary;
}
