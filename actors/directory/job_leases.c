/* Decides which gateway runs each job. */
#include <stdlib.h>
#include <xxhash.h>

#include "actors/directory/handlers.h"

/* The entry with that key, or else the one that has gone longest without renewal. */
static lease_entry_t *find_entry(directory_state_t *state, uint64_t key) {
    lease_entry_t *oldest = state->leases;
    for (lease_entry_t *each = oldest; each < state->leases + COUNT_OF(state->leases); each++) {
        if (each->key == key)
            return each;
        oldest = each->renewed_at_ms < oldest->renewed_at_ms ? each : oldest;
    }
    return oldest;
}

status_t directory_claim_job(call_t *call) {
    const job_claim_t *claim = call->request;
    /* The epoch is part of the key, as another primary may have moved a lease since this one was
     * last the primary. */
    uint64_t facts[] = {claim->variant, call->position.epoch};
    uint64_t key =
        XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(claim->job.ptr, claim->job.len));
    lease_entry_t *entry = find_entry(call->state, key);
    if (entry->key != key)
        *entry = (lease_entry_t){key, call->now_ms, {.holder = claim->known.holder}};
    if (llabs(call->now_ms - entry->renewed_at_ms) > JOB_LEASE_MS)
        entry->lease.holder = 0;
    job_lease_claim(&entry->lease, claim, call->now_ms);
    if (entry->lease.holder == claim->claimant)
        entry->renewed_at_ms = call->now_ms;
    *(job_lease_t *)call->reply = entry->lease;
    return ST_OK;
}
