/* What the checker visits, when, and what it makes of the answer. */
#ifndef ACTORS_CHECKER_POLICY_H
#define ACTORS_CHECKER_POLICY_H

#include "proto/model/url/address.h"
#include "proto/wire/abuse_messages.h"

bool policy_may_connect(const subnets_t *allowed, const address_t *address);

/* Never a link that visitors cannot follow. Nor one with a password or a click limit, whose
 * destination may be private or good for one visit only. */
bool policy_is_due(const settings_t *settings, const link_t *link, int64_t now_ms);

check_outcome_t policy_judge_status(long http_status);

#endif
