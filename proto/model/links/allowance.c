#include "proto/model/links/allowance.h"

/* Sums stop at the largest number, so that no count from a peer can wrap round to a small one. */
static uint64_t add(uint64_t a, uint64_t b) {
    return a + MIN(b, UINT64_MAX - a);
}

static bool is_overdue(const click_lease_t *lease, int64_t now_ms) {
    return lease->granted_at_ms <= now_ms - CLICK_LEASE_OVERDUE_MS;
}

static void remove_lease(allowance_t *self, size_t at, uint64_t used) {
    self->spent = add(self->spent, MIN(used, self->leases.items[at].clicks));
    self->leases.items[at] = self->leases.items[--self->leases.count];
}

void allowance_start_counting(allowance_t *self, uint64_t clicks_so_far) {
    if (!self->is_counting)
        self->spent = MAX(self->spent, clicks_so_far);
    self->is_counting = true;
}

void allowance_end_lease(allowance_t *self, uint64_t id, uint64_t used) {
    for (size_t i = self->leases.count; i-- > 0;)
        if (self->leases.items[i].id == id)
            remove_lease(self, i, used);
}

uint64_t allowance_write_off_overdue(allowance_t *self, int64_t now_ms) {
    uint64_t before = self->spent;
    for (size_t i = self->leases.count; i-- > 0;)
        if (is_overdue(&self->leases.items[i], now_ms))
            remove_lease(self, i, UINT64_MAX);
    return self->spent - before;
}

uint64_t allowance_free(const allowance_t *self, uint64_t max_clicks) {
    uint64_t taken = self->spent;
    for (size_t i = 0; i < self->leases.count; i++)
        taken = add(taken, self->leases.items[i].clicks);
    return max_clicks - MIN(taken, max_clicks);
}

uint64_t allowance_spend(allowance_t *self, uint64_t max_clicks, uint64_t wanted) {
    uint64_t free_clicks = allowance_free(self, max_clicks), clicks = MIN(wanted, free_clicks);
    self->spent += clicks;
    return clicks;
}

uint64_t allowance_lease(allowance_t *self, arena_t *arena, uint64_t max_clicks,
                         click_lease_t wanted) {
    uint64_t free_clicks = allowance_free(self, max_clicks);
    if (!wanted.clicks || free_clicks < CLICK_LEASE_FROM_FREE ||
        self->leases.count >= CLICK_LEASES_MAX)
        return 0;
    wanted.clicks = MIN(wanted.clicks, free_clicks / CLICK_LEASE_SHARES);
    /* LIST_ADD can only grow a list that it has made. */
    click_lease_list_t leases = {0};
    for (size_t i = 0; i < self->leases.count; i++)
        LIST_ADD(arena, leases) = self->leases.items[i];
    LIST_ADD(arena, leases) = wanted;
    self->leases = leases;
    return wanted.clicks;
}

uint64_t allowance_left(const allowance_t *self, uint64_t max_clicks, int64_t now_ms) {
    uint64_t spent = self->spent;
    for (size_t i = 0; i < self->leases.count; i++)
        if (is_overdue(&self->leases.items[i], now_ms))
            spent = add(spent, self->leases.items[i].clicks);
    return max_clicks - MIN(spent, max_clicks);
}

bool allowance_is_later(const allowance_t *self, const allowance_t *other) {
    return self->spent == other->spent ? self->revision > other->revision
                                       : self->spent > other->spent;
}
