#include "gateway/state/limits/permits.h"

#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

enum { HELD_FOR_EACH_FREE = 3 };

/* It exists while it holds or awaits a permit. */
typedef struct permit_party {
    uint64_t hash;
    size_t held, queued;
    bool has_turn;
    TAILQ_HEAD(, permit_claim) queue;
    TAILQ_ENTRY(permit_party) in_turns;
    LIST_ENTRY(permit_party) in_table;
} party_t;

void permits_init(permits_t *self, permit_limits_t limits) {
    *self = (permits_t)PERMITS(*self, 0);
    self->limits = limits;
}

static party_t *find_or_add(permits_t *self, uint64_t hash) {
    size_t place = hash % COUNT_OF(self->parties);
    party_t *party;
    LIST_FOREACH (party, &self->parties[place], in_table)
        if (party->hash == hash)
            return party;
    party = memory_new(sizeof *party);
    party->hash = hash;
    TAILQ_INIT(&party->queue);
    LIST_INSERT_HEAD(&self->parties[place], party, in_table);
    return party;
}

static bool is_at_most(const permits_t *self, const party_t *party) {
    return self->limits.most_each && party->held >= self->limits.most_each;
}

static bool may_take(const permits_t *self, const party_t *party) {
    return !is_at_most(self, party) &&
           party->held / HELD_FOR_EACH_FREE < self->limits.count - self->taken;
}

static void leave_turns(permits_t *self, party_t *party) {
    if (party->has_turn)
        TAILQ_REMOVE(&self->turns, party, in_turns);
    party->has_turn = false;
}

/* Call it after each change to a party, which it may free. */
static void settle(permits_t *self, party_t *party) {
    if (!party->queued || is_at_most(self, party)) {
        leave_turns(self, party);
    } else if (!party->has_turn) {
        TAILQ_INSERT_TAIL(&self->turns, party, in_turns);
        party->has_turn = true;
    }
    if (party->held || party->queued)
        return;
    LIST_REMOVE(party, in_table);
    free(party);
}

static void dequeue(permit_claim_t *claim) {
    TAILQ_REMOVE(&claim->party->queue, claim, in_queue);
    claim->party->queued--;
    claim->is_queued = false;
}

/* Few parties can hold so many that they must be passed over, so the search is short. */
static party_t *next_in_turn(const permits_t *self) {
    party_t *party = self->taken < self->limits.count ? TAILQ_FIRST(&self->turns) : NULL;
    while (party && !may_take(self, party))
        party = TAILQ_NEXT(party, in_turns);
    return party;
}

static void grant_what_is_free(permits_t *self) {
    for (party_t *party; (party = next_in_turn(self));) {
        permit_claim_t *claim = TAILQ_FIRST(&party->queue);
        dequeue(claim);
        party->held++;
        self->taken++;
        leave_turns(self, party);
        settle(self, party);
        if (claim->mailbox)
            mailbox_post_one(claim->mailbox, claim->letter);
        else
            condvar_signal(&claim->granted);
    }
}

/* Returns with the mutex held. No party that waits may take a permit, so nobody is overtaken. */
static permit_outcome_t lock_and_ask(permits_t *self, permit_claim_t *claim, slice_t name,
                                     bool may_queue) {
    uint64_t hash = random_hash(name, 0);
    size_t most_queued = self->limits.most_queued_each;
    pthread_mutex_lock(&self->mutex);
    party_t *party = claim->party = find_or_add(self, hash);
    claim->permits = self;
    permit_outcome_t outcome = PERMIT_REFUSED;
    if (may_take(self, party)) {
        party->held++;
        self->taken++;
        outcome = PERMIT_TAKEN;
    } else if (may_queue && (!most_queued || party->queued < most_queued)) {
        TAILQ_INSERT_TAIL(&party->queue, claim, in_queue);
        party->queued++;
        claim->is_queued = true;
        outcome = PERMIT_QUEUED;
    }
    settle(self, party);
    return outcome;
}

bool permits_try(permits_t *self, permit_claim_t *claim, slice_t party) {
    bool has_one = lock_and_ask(self, claim, party, false) == PERMIT_TAKEN;
    pthread_mutex_unlock(&self->mutex);
    return has_one;
}

permit_outcome_t permits_queue(permits_t *self, permit_claim_t *claim, slice_t party) {
    permit_outcome_t outcome = lock_and_ask(self, claim, party, true);
    pthread_mutex_unlock(&self->mutex);
    return outcome;
}

static bool withdraw_if_queued(permit_claim_t *claim) {
    if (!claim->is_queued)
        return false;
    dequeue(claim);
    settle(claim->permits, claim->party);
    return true;
}

bool permits_await(permits_t *self, permit_claim_t *claim, slice_t party, int64_t timeout_ms) {
    permit_outcome_t outcome = lock_and_ask(self, claim, party, true);
    if (outcome == PERMIT_QUEUED)
        condvar_wait(&claim->granted, &self->mutex, clock_steady_ms() + timeout_ms);
    bool has_one = outcome != PERMIT_REFUSED && !withdraw_if_queued(claim);
    pthread_mutex_unlock(&self->mutex);
    return has_one;
}

bool permit_withdraw(permit_claim_t *claim) {
    pthread_mutex_lock(&claim->permits->mutex);
    bool was_queued = withdraw_if_queued(claim);
    pthread_mutex_unlock(&claim->permits->mutex);
    return was_queued;
}

void permit_give_back(permit_claim_t *claim) {
    permits_t *self = claim->permits;
    pthread_mutex_lock(&self->mutex);
    claim->party->held--;
    self->taken--;
    settle(self, claim->party);
    grant_what_is_free(self);
    pthread_mutex_unlock(&self->mutex);
}

bool permits_are_plentiful(permits_t *self) {
    pthread_mutex_lock(&self->mutex);
    bool are_plentiful = self->taken < self->limits.count / 2;
    pthread_mutex_unlock(&self->mutex);
    return are_plentiful;
}
