/* Token buckets, one a key, in under 1 MiB. Thread-safe.
 *
 * Keys never share a bucket. When more of them are active than fit, the fullest buckets are
 * forgotten, which can only let more through. Times are from a clock that never steps. */
#ifndef GATEWAY_STATE_LIMITS_LIMITER_H
#define GATEWAY_STATE_LIMITS_LIMITER_H

#include "proto/base/slice.h"

typedef struct limiter limiter_t;

/* A bucket holds `per_minute` tokens, and gains that many a minute. 0 means no limit. */
limiter_t *limiter_new(int64_t per_minute);
void limiter_destroy(limiter_t **self_p);

/* 0 when the tokens were taken; otherwise nothing is, and this is how many milliseconds to wait.
 * More than a bucket holds is granted from a full one, which then owes the rest. */
int64_t limiter_take(limiter_t *self, slice_t key, int64_t count, int64_t now_ms);
/* What taking one token would give, without taking it. */
int64_t limiter_peek(limiter_t *self, slice_t key, int64_t now_ms);
/* Takes one token even from an empty bucket, whose debt never exceeds what it gains in `most_ms`.
 * Returns how many milliseconds it needs to be out of debt. */
int64_t limiter_borrow(limiter_t *self, slice_t key, int64_t most_ms, int64_t now_ms);
/* Puts tokens back, up to a full bucket. */
void limiter_refund(limiter_t *self, slice_t key, int64_t count, int64_t now_ms);

#endif
