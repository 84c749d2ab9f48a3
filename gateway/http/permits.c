#include "gateway/http/permits.h"

void permits_init(permits_t *self, size_t count) {
    *self = (permits_t){PTHREAD_MUTEX_INITIALIZER, count, TAILQ_HEAD_INITIALIZER(self->queue)};
}

bool permits_take(permits_t *self, permit_claim_t *claim) {
    pthread_mutex_lock(&self->mutex);
    bool has_one = self->free > 0;
    self->free -= has_one;
    if (!has_one && claim) {
        claim->is_queued = true;
        TAILQ_INSERT_TAIL(&self->queue, claim, in_queue);
    }
    pthread_mutex_unlock(&self->mutex);
    return has_one;
}

static bool remove_if_queued(permits_t *self, permit_claim_t *claim) {
    if (!claim || !claim->is_queued)
        return false;
    claim->is_queued = false;
    TAILQ_REMOVE(&self->queue, claim, in_queue);
    return true;
}

void permits_give_back(permits_t *self) {
    pthread_mutex_lock(&self->mutex);
    permit_claim_t *next = TAILQ_FIRST(&self->queue);
    self->free += !remove_if_queued(self, next);
    pthread_mutex_unlock(&self->mutex);
    if (next)
        mailbox_post_one(next->mailbox, next);
}

bool permits_withdraw(permits_t *self, permit_claim_t *claim) {
    pthread_mutex_lock(&self->mutex);
    bool was_queued = remove_if_queued(self, claim);
    pthread_mutex_unlock(&self->mutex);
    return was_queued;
}
