/* The conditions of routing rules: how each kind is written, and whom it matches. */
#ifndef PROTO_MODEL_LINKS_CONDITION_H
#define PROTO_MODEL_LINKS_CONDITION_H

#include "proto/base/status.h"
#include "proto/codec/codec.h"
#include "proto/model/clicks/agent.h"

enum { CONDITION_VALUE_MAX_BYTES = 512, SPLIT_BUCKETS = 10000 };

/* clang-format off */
#define CONDITION_FIELDS(F, R) \
    F(R, 1, text, match_kind) \
    F(R, 2, text, match_value)
RECORD(condition, CONDITION_FIELDS);
LIST(condition);
/* clang-format on */

typedef struct {
    slice_t country; /* two letters, or empty */
    /* Header values and the query, as they were sent. */
    slice_t user_agent;
    slice_t accept_language;
    slice_t referrer;
    slice_t query;
    int64_t now_ms;       /* since the Unix epoch */
    unsigned bucket;      /* random, below SPLIT_BUCKETS */
    const agent_t *agent; /* unless NULL, instead of what the user agent says */
} visitor_t;

/* Checks a condition and rewrites it in its one stored form, or gives ST_INVALID_FIELD and blames
 * "match_kind" or "match_value". Doing it twice changes nothing. The result may point into the
 * input. */
status_t condition_normalise(arena_t *arena, condition_t *self, problem_t *problem);

bool condition_is_split(const condition_t *self);
/* Each visit falls into one of SPLIT_BUCKETS buckets. This is how many a split takes; 0 for any
 * other condition. */
unsigned condition_share(const condition_t *self);

/* What has been worked out about a visitor, each thing once and only when a condition asks. It
 * lives in the arena and borrows the visitor. */
typedef struct traits traits_t;
traits_t *traits_new(arena_t *arena, const visitor_t *visitor);

/* A split takes the buckets from `first_bucket` on. A condition of an unknown kind, as a
 * newer version may have stored, matches nobody. */
bool condition_matches(const condition_t *self, traits_t *traits, unsigned first_bucket);

#endif
