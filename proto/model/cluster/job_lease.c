#include "proto/model/cluster/job_lease.h"

void job_lease_claim(job_lease_t *self, const job_claim_t *claim, int64_t now_ms) {
    if (!self->holder || self->holder == claim->claimant)
        self->holder = claim->is_leaving ? 0 : claim->claimant;
    self->pass_finished_ms = MAX(self->pass_finished_ms, claim->known.pass_finished_ms);
    self->pass_requested_ms = MAX(self->pass_requested_ms, claim->known.pass_requested_ms);
    /* A request comes after every earlier one, even if the clock has gone back. */
    int64_t latest_ms = MAX(self->pass_requested_ms, self->pass_finished_ms);
    if (claim->requests_pass && latest_ms < INT64_MAX)
        self->pass_requested_ms = MAX(now_ms, latest_ms + 1);
}
