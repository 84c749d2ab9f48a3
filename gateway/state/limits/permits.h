/* Lets so many requests do something at once, and shares that fairly among parties, such as tenants
 * or addresses. Any thread or fiber may call.
 *
 * A party gets another permit only while it holds fewer than three times as many as are free. So
 * one party holds at most three quarters, and a newcomer seldom has to wait. Parties that do wait
 * take turns, and each party's own claims are served in order. */
#ifndef GATEWAY_STATE_LIMITS_PERMITS_H
#define GATEWAY_STATE_LIMITS_PERMITS_H

#include <sys/queue.h>

#include "proto/base/condvar.h"
#include "proto/base/slice.h"

typedef struct {
    size_t count;
    size_t most_each;        /* that one party may hold; 0 for no further limit */
    size_t most_queued_each; /* likewise, for its claims that wait */
} permit_limits_t;

/* They need no clean-up once every permit is back. */
typedef struct {
    pthread_mutex_t mutex;
    permit_limits_t limits;
    size_t taken;
    TAILQ_HEAD(, permit_party) turns; /* the parties that wait, unless they hold `most_each` */
    LIST_HEAD(, permit_party) parties[1024];
} permits_t;

void permits_init(permits_t *self, permit_limits_t limits);
/* The same as the initialiser of the static permits_t called `name`. */
#define PERMITS(name, ...)                                                                         \
    { PTHREAD_MUTEX_INITIALIZER, {__VA_ARGS__}, .turns = TAILQ_HEAD_INITIALIZER((name).turns) }

/* A wish for a permit, and then the permit. It starts zeroed, and must not move while in use. */
typedef struct permit_claim {
    /* For permits_queue: `letter` is posted to `mailbox` when the claim has got its permit. */
    mailbox_t *mailbox;
    void *letter;

    permits_t *permits;
    struct permit_party *party;
    TAILQ_ENTRY(permit_claim) in_queue;
    condvar_t granted;
    bool is_queued;
} permit_claim_t;

/* False when the party cannot have one now. */
bool permits_try(permits_t *self, permit_claim_t *claim, slice_t party);
/* Makes the thread or fiber wait. False when the party's queue is full, or the time is up. */
bool permits_await(permits_t *self, permit_claim_t *claim, slice_t party, int64_t timeout_ms);

typedef enum { PERMIT_TAKEN, PERMIT_QUEUED, PERMIT_REFUSED } permit_outcome_t;

/* For waiting without a thread or a fiber. It refuses when the party's queue is full. */
permit_outcome_t permits_queue(permits_t *self, permit_claim_t *claim, slice_t party);
/* For a claim that was queued. False when it has got its permit, and its letter is posted. */
bool permit_withdraw(permit_claim_t *claim);

void permit_give_back(permit_claim_t *claim);

/* Whether more than half are free, so that it hardly matters which party asks. */
bool permits_are_plentiful(permits_t *self);

#endif
