/* Lets so many requests do something at once. The others queue for their turn without holding a
 * thread or a fiber. Any thread may call. */
#ifndef GATEWAY_HTTP_PERMITS_H
#define GATEWAY_HTTP_PERMITS_H

#include <pthread.h>
#include <sys/queue.h>

#include "proto/base/mailbox.h"

/* It is posted to `mailbox` when it has got a permit. */
typedef struct permit_claim {
    queue_item_t item;
    mailbox_t *mailbox;
    TAILQ_ENTRY(permit_claim) in_queue;
    bool is_queued;
} permit_claim_t;

typedef struct {
    pthread_mutex_t mutex;
    size_t free;
    TAILQ_HEAD(, permit_claim) queue;
} permits_t;

/* They need no clean-up. */
void permits_init(permits_t *self, size_t count);

/* False when there is none; the claim, unless it is NULL, is then queued. */
bool permits_take(permits_t *self, permit_claim_t *claim);
void permits_give_back(permits_t *self);
/* False when the claim has got its permit, and has been posted to its mailbox. */
bool permits_withdraw(permits_t *self, permit_claim_t *claim);

#endif
