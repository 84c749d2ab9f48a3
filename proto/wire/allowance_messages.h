/* Bodies of the message with which gateways spend and lease the clicks of a limited link. */
#ifndef PROTO_WIRE_ALLOWANCE_MESSAGES_H
#define PROTO_WIRE_ALLOWANCE_MESSAGES_H

#include "proto/model/links/allowance.h"

/* clang-format off */
#define ENDED_LEASE_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, u64, used) \
    F(R, 3, flag, was_unheard) /* no grant arrived, so the claim's visitors were turned away */
RECORD(ended_lease, ENDED_LEASE_FIELDS);
LIST(ended_lease);

/* The gateway names the claim and its lease, so that it can undo one whose grant it never heard of. */
#define CLICK_CLAIM_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, ended_lease_list, ended) \
    F(R, 3, u64, visitors)     /* who are waiting; their clicks are spent at once */ \
    F(R, 4, u64, lease_id) \
    F(R, 5, u64, lease_clicks) /* wanted for visitors to come */ \
    F(R, 6, flag, has_total) \
    F(R, 7, u64, total)        /* the link's human clicks, as analytics has them */
RECORD(click_claim, CLICK_CLAIM_FIELDS);

/* If visitors are left over and no flag is set, the remaining clicks are leased to others. */
#define CLICK_GRANT_FIELDS(F, R) \
    F(R, 1, u64, visitors)     /* how many of them may go on */ \
    F(R, 2, u64, lease_clicks) \
    F(R, 3, flag, is_used_up)  /* no click is left after these */ \
    F(R, 4, flag, has_expired_link) /* by this very request */ \
    F(R, 5, flag, needs_total) /* nothing was granted; ask again with the total */
RECORD(click_grant, CLICK_GRANT_FIELDS);
/* clang-format on */

#endif
