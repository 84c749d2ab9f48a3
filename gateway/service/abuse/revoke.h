/* Making and lifting revocations, and filing the findings that lead to them. */
#ifndef GATEWAY_SERVICE_ABUSE_REVOKE_H
#define GATEWAY_SERVICE_ABUSE_REVOKE_H

#include "gateway/service/operation.h"

/* Has the directory store it under the caller's name, and leaves the stored one in `revocation`. A
 * link's own record follows at once if its shard is up, and otherwise when it is back.
 * `found_at_us` is 0 unless a feed asks. */
status_t revocation_put(const operation_t *operation, revocation_t *revocation,
                        int64_t found_at_us);

/* Writes a revocation from the set to its link, and tells the directory. It gains the link's code
 * and tenant, or is lifted if there is no such link. Safe to repeat. */
status_t revocation_settle(const operation_t *operation, revocation_t *revocation);

/* Records what a feed says of one of a link's URLs, and revokes the link if the score calls for
 * that and no reviewer has said otherwise. Safe to repeat. */
status_t finding_file(const operation_t *operation, decision_t finding);

/* Records the caller's verdict, revokes the link or lifts the decision's own revocation, and leaves
 * the whole decision in `review`. */
status_t decision_review(const operation_t *operation, decision_t *review);

/* A visitor's report, which revokes nothing. */
status_t report_file(const operation_t *operation, const link_name_t *name, slice_t reason);

#endif
