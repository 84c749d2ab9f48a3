/* Taking a link, or every link to a host, out of service against its owner's will.
 *
 * The directory decides, and gateways copy its set of recent revocations. A link's is also written
 * to the link, and leaves the set once no cache can hold the link without it. Lifting is a later
 * change to the same record, and of two copies the later one counts. */
#ifndef PROTO_MODEL_LINKS_REVOCATION_H
#define PROTO_MODEL_LINKS_REVOCATION_H

#include "proto/model/links/link_name.h"

#define REASON_LEGAL "legal"
#define REASON_ABUSE "abuse" /* of one that follows from a decision */

enum { REASON_MAX_BYTES = 200 };

/* clang-format off */
#define REVOCATION_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, link_name, name)    /* either this, as it was asked for */ \
    F(R, 3, text, host)         /* or this, with its subdomains */ \
    F(R, 4, text, stored_code)  /* empty until the link's shard has told */ \
    F(R, 5, text, tenant_id)    /* likewise */ \
    F(R, 6, text, reason) \
    F(R, 7, text, source) \
    F(R, 8, i64, effective_at_ms) \
    F(R, 9, author, change)     /* the last one; by the directory's clock, and always rising */ \
    F(R, 10, flag, is_lifted) \
    F(R, 11, i64, expires_from_set_at_ms) /* 0 until the link has it */
RECORD(revocation, REVOCATION_FIELDS);
LIST(revocation);
/* clang-format on */

/* Whether it may be stored, whoever made it. */
status_t revocation_check(const revocation_t *self, arena_t *arena, problem_t *problem);

bool revocation_is_in_force(const revocation_t *self, int64_t now_ms);

/* Whether it is about the link that is stored under this code, given that the two codes differ at
 * most in case. */
bool revocation_covers(const revocation_t *self, slice_t code, bool is_alias);

/* The kind, then the host, or else the domain, the code in lower case and the code. */
slice_t revocation_key(arena_t *arena, char kind, const revocation_t *self);
/* What the keys for every case of a code start with. */
slice_t revocation_key_prefix(arena_t *arena, char kind, const link_name_t *name);

#endif
