/* How the directory knows a repeat of a request that came with an Idempotency-Key. */
#ifndef PROTO_MODEL_ACCOUNTS_KEPT_REPLY_H
#define PROTO_MODEL_ACCOUNTS_KEPT_REPLY_H

#include "proto/codec/codec.h"

/* The detail of ST_KEY_REUSED, wherever the key is kept. */
#define KEY_REUSED_DETAIL                                                                          \
    "this Idempotency-Key was used with a different request in the last 24 hours; use a new key "  \
    "for each request"

/* clang-format off */
/* Two hashes. Both are empty for a request without a key. */
#define REQUEST_DIGEST_FIELDS(F, R) \
    F(R, 1, bytes, key) /* of the key, its sender and the kind of request */ \
    F(R, 2, bytes, request)
RECORD(request_digest, REQUEST_DIGEST_FIELDS);

/* Stored in the same change as what the request made. */
#define KEPT_REPLY_FIELDS(F, R) \
    F(R, 1, bytes, request) \
    F(R, 2, i64, at_ms) \
    F(R, 3, bytes, reply)
RECORD(kept_reply, KEPT_REPLY_FIELDS);
/* clang-format on */

#endif
