/* How the gateways of a region share a tenant's link_quota.
 *
 * A gateway makes links only under a lease, and returns the lease with the number that it made. The
 * ledger adds those up in `made`. To learn how much room there is, a gateway reads `made` and then
 * counts the links at the shards. From then on the tenant has at most that count, plus what `made`
 * has risen by, plus the open leases. Deletes, and leases that were lost in a crash, make this too
 * high, until the next count. */
#ifndef PROTO_MODEL_ACCOUNTS_QUOTA_LEDGER_H
#define PROTO_MODEL_ACCOUNTS_QUOTA_LEDGER_H

#include "proto/model/accounts/accounts.h"

/* A lease ends this long after its deadline, as a shard's clock may be behind the directory's. */
enum { QUOTA_CLOCK_MARGIN_MS = 2000 };

/* clang-format off */
#define QUOTA_LEASE_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, u64, links) \
    F(R, 3, i64, deadline_ms) /* no shard begins one of its creates after this */
RECORD(quota_lease, QUOTA_LEASE_FIELDS);
LIST(quota_lease);

#define QUOTA_LEDGER_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, u64, id) /* random; a restore starts a new ledger */ \
    F(R, 3, u64, made) \
    F(R, 4, quota_lease_list, leases)
RECORD(quota_ledger, QUOTA_LEDGER_FIELDS);

#define QUOTA_RETURN_FIELDS(F, R) \
    F(R, 1, u64, made) \
    F(R, 2, quota_lease, kept) /* its id, and the links that a count may not show before a deadline */
RECORD(quota_return, QUOTA_RETURN_FIELDS);
LIST(quota_return);

/* A count of links, and the ledger as it was just before. */
#define QUOTA_COUNT_FIELDS(F, R) \
    F(R, 1, u64, ledger_id) \
    F(R, 2, u64, made) \
    F(R, 3, u64, links)
RECORD(quota_count, QUOTA_COUNT_FIELDS);

#define QUOTA_REQUEST_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, quota_return_list, returns) \
    F(R, 3, quota_count, count) \
    F(R, 4, quota_lease, wanted) /* may have no links. A new ledger takes its id */
RECORD(quota_request, QUOTA_REQUEST_FIELDS);

#define QUOTA_REPLY_FIELDS(F, R) \
    F(R, 1, u64, ledger_id) \
    F(R, 2, u64, made) \
    F(R, 3, u64, leased) /* in the leases that are open, before this one */ \
    F(R, 4, u64, granted) \
    F(R, 5, quota, quota)
RECORD(quota_reply, QUOTA_REPLY_FIELDS);
/* clang-format on */

/* Takes the returns, ends overdue leases, and grants what there is room for. While there is much
 * room it grants more than is wanted, so that a busy gateway need not ask for every link. */
quota_reply_t quota_ledger_serve(quota_ledger_t *self, arena_t *arena,
                                 const quota_request_t *request, quota_t quota, int64_t now_ms);

#endif
