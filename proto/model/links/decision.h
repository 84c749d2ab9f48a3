/* An abuse decision: what one feed says of one of a link's destinations, and what became of it. */
#ifndef PROTO_MODEL_LINKS_DECISION_H
#define PROTO_MODEL_LINKS_DECISION_H

#include "proto/model/links/link_name.h"

/* Findings that do not come from a feed file are stored under these feed names. */
#define FEED_REPORTS "report"
#define FEED_SAFE_BROWSING "safe-browsing"
#define FEED_REVOKED_HOSTS "revoked-hosts"

enum { FEED_MAX_BYTES = 64, NOTE_MAX_BYTES = 500, SCORE_MAX = 100, DECISION_NUMBER_BYTES = 8 };

/* The numbers are stored and sent. */
typedef enum {
    VERDICT_PENDING = 0,
    VERDICT_REVOKED = 1,
    VERDICT_CLEARED = 2,
    VERDICT_BLOCKED = 3
} abuse_verdict_t;

/* clang-format off */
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
    F(R, 12, text, reviewer)   /* a key's id; empty while no person has decided */
RECORD(decision, DECISION_FIELDS);
LIST(decision);
/* clang-format on */

uint64_t decision_number(arena_t *arena, slice_t feed, slice_t url);

const char *verdict_name(uint64_t verdict);
/* False for a name that no stored decision can have. */
bool verdict_named(slice_t name, uint64_t *verdict);

#endif
