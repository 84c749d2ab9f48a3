/* Making and lifting revocations, reviewing decisions, and taking visitors' reports. */
#ifndef GATEWAY_SERVICE_ABUSE_REVOKE_H
#define GATEWAY_SERVICE_ABUSE_REVOKE_H

#include "gateway/service/idempotency.h"
#include "gateway/service/links/naming.h"

/* These take a link's name, or else a host as it was typed. The first also takes a reason, a source
 * and a time, and leaves the stored revocation there. */
status_t revocation_create(const operation_t *operation, idempotency_key_t idempotency,
                           revocation_t *revocation);
status_t revocation_lift(const operation_t *operation, revocation_t *revocation);
status_t revocations_list(const operation_t *operation, page_request_t range, page_t *page);

status_t decisions_list(const operation_t *operation, decision_query_t query, typed_link_t typed,
                        page_t *page);
/* Records the caller's verdict or undoes the last one, revokes the link or lifts the decision's own
 * revocation to match, and gives the decision as it then stands. */
status_t decision_review(const operation_t *operation, review_t review, decision_t *decision);

/* A visitor's report, which revokes nothing. */
status_t report_file(const operation_t *operation, const link_name_t *name, slice_t reason);

#endif
