#include "proto/model/links/allowance.h"

/* Sums stop at the largest number, so that no count from a peer can wrap round to a small one. */
static uint64_t add(uint64_t a, uint64_t b) {
    return a + MIN(b, UINT64_MAX - a);
}

static bool is_overdue(const click_lease_t *lease, int64_t now_ms) {
    return lease->granted_at_ms <= now_ms - CLICK_LEASE_OVERDUE_MS;
}

static void remove_lease(allowance_t *self, size_t at, uint64_t used) {
    self->charged = add(self->charged, MIN(used, self->leases.items[at].clicks));
    self->leases.items[at] = self->leases.items[--self->leases.count];
}

uint64_t allowance_spent(const allowance_t *self) {
    return self->charged - MIN(self->refunded, self->charged);
}

void allowance_start_counting(allowance_t *self, uint64_t clicks_so_far) {
    if (!self->is_counting && allowance_spent(self) < clicks_so_far)
        self->charged = add(self->refunded, clicks_so_far);
    self->is_counting = true;
}

void allowance_end_lease(allowance_t *self, uint64_t id, uint64_t used) {
    for (size_t i = self->leases.count; i-- > 0;)
        if (self->leases.items[i].id == id)
            remove_lease(self, i, used);
}

bool allowance_refund(allowance_t *self, uint64_t id) {
    uint64_t before = self->refunded;
    for (size_t i = 0; i < self->refundable.count; i++) {
        click_lease_t *claim = &self->refundable.items[i];
        if (claim->id == id) {
            self->refunded = add(self->refunded, claim->clicks);
            claim->clicks = 0;
        }
    }
    return self->refunded > before;
}

uint64_t allowance_write_off_overdue(allowance_t *self, int64_t now_ms) {
    uint64_t before = self->charged;
    for (size_t i = self->leases.count; i-- > 0;)
        if (is_overdue(&self->leases.items[i], now_ms))
            remove_lease(self, i, UINT64_MAX);
    return self->charged - before;
}

uint64_t allowance_free(const allowance_t *self, uint64_t max_clicks) {
    uint64_t taken = allowance_spent(self);
    for (size_t i = 0; i < self->leases.count; i++)
        taken = add(taken, self->leases.items[i].clicks);
    return max_clicks - MIN(taken, max_clicks);
}

/* The newest `kept` items, and one more. LIST_ADD cannot grow a list that was decoded. */
static click_lease_list_t extended(arena_t *arena, click_lease_list_t list, size_t kept,
                                   click_lease_t item) {
    click_lease_list_t longer = {0};
    for (size_t i = list.count - MIN(kept, list.count); i < list.count; i++)
        LIST_ADD(arena, longer) = list.items[i];
    LIST_ADD(arena, longer) = item;
    return longer;
}

uint64_t allowance_spend(allowance_t *self, arena_t *arena, uint64_t max_clicks,
                         click_lease_t wanted) {
    uint64_t free_clicks = allowance_free(self, max_clicks);
    wanted.clicks = MIN(wanted.clicks, free_clicks);
    self->charged = add(self->charged, wanted.clicks);
    if (wanted.id && wanted.clicks)
        self->refundable = extended(arena, self->refundable, REFUNDABLE_CLAIMS_MAX - 1, wanted);
    return wanted.clicks;
}

uint64_t allowance_lease(allowance_t *self, arena_t *arena, uint64_t max_clicks,
                         click_lease_t wanted) {
    uint64_t free_clicks = allowance_free(self, max_clicks);
    if (!wanted.clicks || free_clicks < CLICK_LEASE_FROM_FREE ||
        self->leases.count >= CLICK_LEASES_MAX)
        return 0;
    wanted.clicks = MIN(wanted.clicks, free_clicks / CLICK_LEASE_SHARES);
    self->leases = extended(arena, self->leases, CLICK_LEASES_MAX, wanted);
    return wanted.clicks;
}

uint64_t allowance_left(const allowance_t *self, uint64_t max_clicks, int64_t now_ms) {
    uint64_t spent = allowance_spent(self);
    for (size_t i = 0; i < self->leases.count; i++)
        if (is_overdue(&self->leases.items[i], now_ms))
            spent = add(spent, self->leases.items[i].clicks);
    return max_clicks - MIN(spent, max_clicks);
}

bool allowance_is_later(const allowance_t *self, const allowance_t *other) {
    return self->charged == other->charged ? self->revision > other->revision
                                           : self->charged > other->charged;
}
