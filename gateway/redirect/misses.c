#include "gateway/redirect/misses.h"

/* A scanner that waits for its answers then stays out of the queue that its neighbours need. */
enum { REPLY_DELAY_MS = 250 };

static charge_t charge_of(const miss_guard_t *self) {
    return (charge_t){LIMIT_ADDRESS_MISSES, self->request->party};
}

static status_t refuse(const miss_guard_t *self) {
    return limits_refuse(self->service->limits, charge_of(self), &self->request->problem);
}

status_t miss_guard_admit(miss_guard_t *self) {
    /* It is charged beforehand, so that look-ups that come together cannot share one token. */
    self->is_charged = limits_try(self->service->limits, charge_of(self));
    if (self->is_charged)
        return request_admit_to_wait(self->request);
    if (request_peer_is_gone(self->request))
        return refuse(self);
    status_t status = request_admit(self->request, EXECUTOR_THROTTLED_VISIT);
    self->is_throttled = status == ST_OK;
    return status == ST_OK || self->request->is_deferred ? status : refuse(self);
}

status_t miss_guard_conclude(miss_guard_t *self, bool is_miss) {
    limits_t *limits = self->service->limits;
    charge_t charge = charge_of(self);
    if (self->is_charged && !is_miss)
        limits_refund(limits, &charge, 1, 1);
    if (self->is_charged || !is_miss || (!self->is_throttled && !limits_are_spent(limits, charge)))
        return ST_OK;
    /* The permit is held meanwhile, so hanging up or asking in parallel gains nothing. */
    if (self->is_throttled)
        clock_sleep_ms(THROTTLED_MISS_MS);
    self->request->reply_delay_ms = REPLY_DELAY_MS;
    return refuse(self);
}
