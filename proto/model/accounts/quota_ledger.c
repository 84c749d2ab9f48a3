#include "proto/model/accounts/quota_ledger.h"

enum { MAX_LEASES = 1024, MAX_SPARE_LINKS = 10000, SPARE_SHARE = 8 };

static void take_return(quota_ledger_t *self, quota_lease_t *lease, const quota_return_t *given) {
    uint64_t made = MIN(given->made, lease->links);
    self->made += made;
    lease->links = MIN(given->kept.links, lease->links - made);
    lease->deadline_ms = given->kept.deadline_ms;
}

/* Returns how many links stay leased. An overdue lease counts as if it had all been used. */
static uint64_t end_leases(quota_ledger_t *self, arena_t *arena, quota_return_list_t returns,
                           int64_t now_ms) {
    quota_lease_list_t open = {0};
    uint64_t leased = 0;
    for (size_t i = 0; i < self->leases.count; i++) {
        quota_lease_t lease = self->leases.items[i];
        for (size_t j = 0; j < returns.count; j++)
            if (returns.items[j].kept.id == lease.id)
                take_return(self, &lease, &returns.items[j]);
        if (lease.deadline_ms < now_ms - QUOTA_CLOCK_MARGIN_MS) {
            self->made += lease.links;
        } else if (lease.links) {
            LIST_ADD(arena, open) = lease;
            leased += lease.links;
        }
    }
    self->leases = open;
    return leased;
}

static uint64_t links_to_grant(const quota_ledger_t *self, const quota_request_t *request,
                               quota_t quota, uint64_t leased) {
    const quota_count_t *count = &request->count;
    uint64_t wanted = request->wanted.links;
    if (!wanted || count->ledger_id != self->id || count->made > self->made ||
        self->leases.count >= MAX_LEASES)
        return 0;
    if (!quota.is_set)
        return wanted;
    uint64_t taken = count->links + (self->made - count->made) + leased;
    uint64_t room = taken < quota.limit ? quota.limit - taken : 0;
    return room <= wanted ? room : wanted + MIN((room - wanted) / SPARE_SHARE, MAX_SPARE_LINKS);
}

quota_reply_t quota_ledger_serve(quota_ledger_t *self, arena_t *arena,
                                 const quota_request_t *request, quota_t quota, int64_t now_ms) {
    if (!self->id)
        *self = (quota_ledger_t){request->tenant_id, .id = request->wanted.id};
    uint64_t leased = end_leases(self, arena, request->returns, now_ms);
    quota_lease_t lease = request->wanted;
    lease.links = links_to_grant(self, request, quota, leased);
    if (lease.links)
        LIST_ADD(arena, self->leases) = lease;
    return (quota_reply_t){self->id, self->made, leased, lease.links, quota};
}
