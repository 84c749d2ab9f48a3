/* An abuse decision: what one feed says of one of a link's destinations, and what became of it. */
#ifndef PROTO_MODEL_LINKS_DECISION_H
#define PROTO_MODEL_LINKS_DECISION_H

#include "proto/model/links/revocation.h"

/* Findings that do not come from a feed file are stored under these feed names. */
#define FEED_REPORTS "report"
#define FEED_SAFE_BROWSING "safe-browsing"
#define FEED_REVOKED_HOSTS "revoked-hosts"

enum { FEED_MAX_BYTES = 64, NOTE_MAX_CHARACTERS = 500, SCORE_MAX = 100, DECISION_NUMBER_BYTES = 8 };

/* The numbers are stored and sent. */
typedef enum {
    VERDICT_PENDING = 0,
    VERDICT_REVOKED = 1,
    VERDICT_CLEARED = 2,
    VERDICT_BLOCKED = 3
} abuse_verdict_t;

/* clang-format off */
/* What a verdict replaced, so that it can be undone. */
#define EARLIER_VERDICT_FIELDS(F, R) \
    F(R, 1, flag, is_set) \
    F(R, 2, u64, verdict) \
    F(R, 3, i64, decided_at_us) \
    F(R, 4, text, reviewer) \
    F(R, 5, revocation, revocation) /* the link's, unless it was lifted */
RECORD(earlier_verdict, EARLIER_VERDICT_FIELDS);

#define DECISION_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, u64, number)       /* a hash of the feed and the URL */ \
    F(R, 3, text, tenant_id) \
    F(R, 4, text, feed) \
    F(R, 5, text, url) \
    F(R, 6, u64, score) \
    F(R, 7, u64, verdict) \
    F(R, 8, text, note)        /* the kind of threat, or what the last report that gave a reason said */ \
    F(R, 9, u64, reports) \
    F(R, 10, i64, found_at_us) \
    F(R, 11, i64, decided_at_us) \
    F(R, 12, text, reviewer)   /* a key's id; empty while no person has decided */ \
    /* From deployment version 2 on. */ \
    F(R, 13, i64, changed_at_us) /* the verdict's last change, even one back to an earlier state */ \
    F(R, 14, earlier_verdict, earlier) \
    /* Only in the reply to a review. */ \
    F(R, 15, flag, is_stale)   /* its condition failed, but it asked for no change */ \
    F(R, 16, revocation, due)  /* after an undo or a reopening: what the link should have, if any */
RECORD(decision, DECISION_FIELDS);
LIST(decision);
/* clang-format on */

uint64_t decision_number(arena_t *arena, slice_t feed, slice_t url);

/* Rises with each change of the verdict, and not with further reports. */
static inline int64_t decision_version(const decision_t *self) {
    return self->changed_at_us > self->decided_at_us ? self->changed_at_us : self->decided_at_us;
}

const char *verdict_name(uint64_t verdict);
/* False for a name that no stored decision can have. */
bool verdict_named(slice_t name, uint64_t *verdict);

#endif
