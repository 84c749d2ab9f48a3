/* Making and lifting revocations, reviewing decisions, and taking visitors' reports. */
#ifndef GATEWAY_SERVICE_ABUSE_REVOKE_H
#define GATEWAY_SERVICE_ABUSE_REVOKE_H

#include "gateway/service/operation.h"

/* Stores it under the caller's name, as screener_revoke does. */
status_t revocation_put(const operation_t *operation, revocation_t *revocation);

/* Records the caller's verdict, revokes the link or lifts the decision's own revocation, and leaves
 * the whole decision in `review`. */
status_t decision_review(const operation_t *operation, decision_t *review);

/* A visitor's report, which revokes nothing. */
status_t report_file(const operation_t *operation, const link_name_t *name, slice_t reason);

#endif
