/* Writes revocations to the links whose shards were down when they were made. */
#include "actors/jobs/job.h"

enum { PAUSE_MS = 500 };

static void count_unsettled(job_t *job, arena_t *arena) {
    metric_set(job->host->metrics, METRIC_REVOCATIONS_UNSETTLED,
               (int64_t)job_records(job, arena, ACCOUNT_UNSETTLED).count);
}

static int64_t settle_all(job_t *job, arena_t *arena) {
    bytes_list_t records = job_records(job, arena, ACCOUNT_UNSETTLED);
    for (size_t i = 0; i < records.count && !job_should_stop(job); i++) {
        revocation_t revocation;
        if (DECODE(arena, revocation, records.items[i], &revocation))
            screener_settle(job->host->screener, arena, &revocation);
    }
    return PAUSE_MS;
}

const job_code_t revocation_retry_job = {.step = settle_all, .watch = count_unsettled};
