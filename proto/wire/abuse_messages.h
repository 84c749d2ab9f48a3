/* Bodies of the messages about revocations, abuse decisions and dead destinations. */
#ifndef PROTO_WIRE_ABUSE_MESSAGES_H
#define PROTO_WIRE_ABUSE_MESSAGES_H

#include "proto/model/accounts/kept_reply.h"
#include "proto/model/links/decision.h"
#include "proto/model/links/link.h"
#include "proto/model/values/page.h"

#define VERDICT_CHANGED_DETAIL                                                                     \
    "the verdict has changed since that ETag; read the decision again, and repeat the change if "  \
    "it still applies"

enum { BLOCKS_MAX = 100 };

/* The numbers are sent. A site that turns the checker away is neither alive nor dead. */
typedef enum { CHECK_UNKNOWN = 0, CHECK_ALIVE = 1, CHECK_FAILED = 2 } check_outcome_t;

/* clang-format off */
/* Makes, replaces or lifts the revocation of that link or host. */
#define REVOCATION_WRITE_FIELDS(F, R) \
    F(R, 1, revocation, revocation) \
    F(R, 2, i64, found_at_us) /* a feed's: yield to one that is in force, or was changed since then */ \
    F(R, 3, request_digest, digest)
RECORD(revocation_write, REVOCATION_WRITE_FIELDS);

/* Writes that were refused for their destinations, for the audit log. */
#define BLOCKS_FIELDS(F, R) \
    F(R, 1, decision_list, findings) \
    F(R, 2, author, author)
RECORD(blocks, BLOCKS_FIELDS);

/* The links of one slot, in the order of their names. */
#define SLOT_WALK_FIELDS(F, R) \
    F(R, 1, u64, slot) \
    F(R, 2, bytes, from)         /* a reply's `next` */ \
    F(R, 3, text, tenant_id)     /* empty for all */ \
    F(R, 4, flag, with_deleted) \
    F(R, 5, flag, only_own)      /* leave out links that another region decides */ \
    F(R, 6, u64, max_bytes)      /* of memory for the reply's links, once decoded; 0 for any */
RECORD(slot_walk, SLOT_WALK_FIELDS);

#define SLOT_LINKS_FIELDS(F, R) \
    F(R, 1, link_list, links) \
    F(R, 2, bytes, next) /* empty at the slot's end */
RECORD(slot_links, SLOT_LINKS_FIELDS);

/* Has no effect on a link that is at another version. */
#define HOST_MARK_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, u64, version) \
    F(R, 3, flag, has_revoked_host)
RECORD(host_mark, HOST_MARK_FIELDS);

/* The first four tags are those of a decision, which is what release 0.1.0 sends and expects. */
#define REVIEW_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, u64, number) \
    F(R, 7, u64, verdict) \
    F(R, 12, text, reviewer) \
    F(R, 30, flag, undoes)         /* the last verdict, instead of giving one */ \
    F(R, 31, flag, is_conditional) \
    F(R, 32, u64_list, versions)   /* of which the decision must then be at one */
RECORD(review, REVIEW_FIELDS);

/* Filters that are empty let everything through. */
#define DECISION_QUERY_FIELDS(F, R) \
    F(R, 1, page_request, page) \
    F(R, 2, text, tenant_id) \
    F(R, 3, flag, by_domain) \
    F(R, 4, link_name, name) \
    F(R, 5, text, verdict) \
    F(R, 6, text, feed)
RECORD(decision_query, DECISION_QUERY_FIELDS);

/* Has no effect on a link that leads elsewhere by now. */
#define CHECK_RESULT_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, text, url) \
    F(R, 3, u64, outcome) \
    F(R, 4, text, finding) \
    F(R, 5, text, title) \
    F(R, 6, u64, failures_to_break)
RECORD(check_result, CHECK_RESULT_FIELDS);
/* clang-format on */

#endif
