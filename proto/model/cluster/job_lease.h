/* The lease that says which gateway runs a job. The directory keeps leases in memory only. Every
 * claim repeats the lease as its sender last knew it, so a directory that restarts, or a new
 * primary, learns them again from the gateways. */
#ifndef PROTO_MODEL_CLUSTER_JOB_LEASE_H
#define PROTO_MODEL_CLUSTER_JOB_LEASE_H

#include "proto/codec/codec.h"

enum { JOB_LEASE_MS = 5000 };

/* clang-format off */
#define JOB_LEASE_FIELDS(F, R) \
    F(R, 1, u64, holder)            /* a number that a gateway draws at its start; 0 for nobody */ \
    F(R, 2, i64, pass_requested_ms) /* the latest request for a pass over all links */ \
    F(R, 3, i64, pass_finished_ms)  /* the latest request that a complete pass has answered */
RECORD(job_lease, JOB_LEASE_FIELDS);

#define JOB_CLAIM_FIELDS(F, R) \
    F(R, 1, text, job) \
    F(R, 2, u64, variant) /* each variant of a job has a lease of its own */ \
    F(R, 3, u64, claimant) \
    F(R, 4, job_lease, known) \
    F(R, 5, flag, requests_pass) \
    F(R, 6, flag, is_leaving)
RECORD(job_claim, JOB_CLAIM_FIELDS);
/* clang-format on */

/* Applies a claim to a lease that is still valid or has no holder. */
void job_lease_claim(job_lease_t *self, const job_claim_t *claim, int64_t now_ms);

#endif
