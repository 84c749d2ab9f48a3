/* Turns what the lists and Safe Browsing say of a link into decisions and revocations. Gateways do
 * that for the links that they write, and jobs for those that exist already. */
#ifndef PROTO_SCREENING_SCREENER_H
#define PROTO_SCREENING_SCREENER_H

#include <stdatomic.h>

#include "proto/client/directory_cache.h"
#include "proto/screening/lists/lists.h"
#include "proto/screening/safe_browsing/safe_browsing.h"

/* Its parts are borrowed. Any thread or fiber may use it. */
typedef struct {
    const settings_t *settings;
    client_t *client;
    directory_cache_t *directory_cache;
    lists_t *lists;
    safe_browsing_t *safe_browsing; /* NULL without a key */
    atomic_bool needs_rescan;       /* a new link's findings could not be filed */
} screener_t;

/* Has the directory store it, and leaves the stored one in `revocation`. A link's own record
 * follows at once if its shard is up, and otherwise when it is back. */
status_t screener_revoke(const screener_t *self, arena_t *arena, revocation_write_t write,
                         revocation_t *revocation, problem_t *problem);
/* Writes a revocation from the set to its link, and tells the directory. It gains the link's code
 * and tenant, or is lifted if there is no such link. Safe to repeat. */
status_t screener_settle(const screener_t *self, arena_t *arena, revocation_t *revocation);
/* The revocation that carries out a decision. */
revocation_t revocation_of_decision(const decision_t *decision);

/* Records what the lists say of those URLs of a link, and revokes it if a score calls for that and
 * no reviewer has said otherwise. Stops at the first failure, and is safe to repeat. */
status_t screener_check_lists(const screener_t *self, arena_t *arena, const link_name_t *name,
                              text_list_t urls);
/* Queues those that are on the public web and not on the allow list, if Safe Browsing is on. */
void screener_submit(const screener_t *self, arena_t *arena, const link_name_t *name,
                     text_list_t urls);
/* Records what Safe Browsing found. The context is the screener. */
threat_fn screener_take_threat;

#endif
