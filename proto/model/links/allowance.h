/* A limited link's allowance: how many of its clicks are spent, and which are leased to gateways.
 * The limit itself is the link's `max_clicks`, so an edit of it needs no change here. */
#ifndef PROTO_MODEL_LINKS_ALLOWANCE_H
#define PROTO_MODEL_LINKS_ALLOWANCE_H

#include "proto/model/links/link_name.h"

enum {
    /* A gateway ends its lease after this long, and gives back the clicks that it has not used. */
    CLICK_LEASE_USE_MS = 500,
    /* A lease that is not back by then counts as spent, as its gateway has probably died. */
    CLICK_LEASE_OVERDUE_MS = 10000,
    CLICK_LEASES_MAX = 64,
    /* Spent clicks can be refunded for this many of the link's latest claims. */
    REFUNDABLE_CLAIMS_MAX = 16,
    /* With fewer clicks than this free, none is leased ahead of its visitor. */
    CLICK_LEASE_FROM_FREE = 100,
    /* A lease takes at most one part in this many of the free clicks. */
    CLICK_LEASE_SHARES = 16,
};

/* clang-format off */
/* The clicks that one claim has leased, or has spent. */
#define CLICK_LEASE_FIELDS(F, R) \
    F(R, 1, u64, id) /* the claim's */ \
    F(R, 2, u64, clicks) \
    F(R, 3, i64, granted_at_ms)
RECORD(click_lease, CLICK_LEASE_FIELDS);
LIST(click_lease);

/* `is_counting` is false if the link may have had clicks that this lacks, because it had no limit
 * then or had it under version 1. The count then starts from analytics' total. */
#define ALLOWANCE_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, u64, revision) /* counts the writes to this record */ \
    F(R, 3, flag, is_counting) \
    F(R, 4, u64, charged)  /* clicks that were ever counted as spent; never falls */ \
    F(R, 5, click_lease_list, leases) \
    F(R, 6, u64, refunded) /* those of them whose visitors got an error instead */ \
    F(R, 7, click_lease_list, refundable) /* oldest first */
RECORD(allowance, ALLOWANCE_FIELDS);
/* clang-format on */

uint64_t allowance_spent(const allowance_t *self);

/* `clicks_so_far` is what the link is known to have had. Does nothing if it is counting already. */
void allowance_start_counting(allowance_t *self, uint64_t clicks_so_far);

/* Ends a lease of which that many clicks were used. Does nothing if the lease has ended before. */
void allowance_end_lease(allowance_t *self, uint64_t id, uint64_t used);
/* Takes back the clicks that a claim has spent, at most once. False if there are none. */
bool allowance_refund(allowance_t *self, uint64_t id);
/* Counts overdue leases as spent, and says how many clicks they had. */
uint64_t allowance_write_off_overdue(allowance_t *self, int64_t now_ms);

/* The clicks that are neither spent nor leased. */
uint64_t allowance_free(const allowance_t *self, uint64_t max_clicks);
/* These two take as many of the wanted clicks as they may, and say how many that is. */
uint64_t allowance_spend(allowance_t *self, arena_t *arena, uint64_t max_clicks,
                         click_lease_t wanted);
uint64_t allowance_lease(allowance_t *self, arena_t *arena, uint64_t max_clicks,
                         click_lease_t wanted);

/* What the link's owner is shown. Leased clicks count as left until their lease ends. */
uint64_t allowance_left(const allowance_t *self, uint64_t max_clicks, int64_t now_ms);

/* Which of two copies to keep. If their histories differ, it is the one that has charged more. */
bool allowance_is_later(const allowance_t *self, const allowance_t *other);

#endif
