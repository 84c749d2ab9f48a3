/* What is known of a tenant's recent imports. An import runs in the gateway that receives its file.
 * That gateway reports to the directory, and learns from the reply when it is to stop, so any other
 * gateway can show the import or stop it. */
#ifndef PROTO_MODEL_LINKS_IMPORT_JOB_H
#define PROTO_MODEL_LINKS_IMPORT_JOB_H

#include "proto/base/clock.h"
#include "proto/base/status.h"
#include "proto/codec/codec.h"

enum {
    IMPORT_JOBS_KEPT = 20, /* for each tenant */
    IMPORT_NAME_MAX_BYTES = 200,
    IMPORT_SILENCE_MS = 10000, /* after which a running import counts as interrupted */
};
#define IMPORT_JOB_KEPT_MS (7 * DAY_MS)

/* These numbers are stored. An import that is interrupted is stored as running. */
enum { IMPORT_RUNNING, IMPORT_DONE, IMPORT_STOPPED, IMPORT_FAILED, IMPORT_INTERRUPTED };

/* clang-format off */
#define IMPORT_PROGRESS_FIELDS(F, R) \
    F(R, 1, u64, rows_done) \
    F(R, 2, u64, rows_expected) /* an estimate; 0 when there is none */ \
    F(R, 3, u64, created) \
    F(R, 4, u64, unchanged) \
    F(R, 5, u64, skipped) \
    F(R, 6, u64, rejected) \
    F(R, 7, flag, is_in_doubt)  /* a write failed, and may have made further links */
RECORD(import_progress, IMPORT_PROGRESS_FIELDS);

#define IMPORT_JOB_FIELDS(F, R) \
    F(R, 1, text, import_id) \
    F(R, 2, text, name) \
    F(R, 3, text, key_id) \
    F(R, 4, flag, is_dry_run) \
    F(R, 5, u64, runner)         /* drawn by the request that runs it; 0 if it was stopped before */ \
    F(R, 6, u64, state) \
    F(R, 7, import_progress, progress) \
    F(R, 8, u64, failure)        /* a status */ \
    F(R, 9, text, failure_detail) \
    F(R, 10, flag, is_asked_to_stop) /* the directory sets this and the rest */ \
    F(R, 11, i64, started_at_ms) \
    F(R, 12, i64, heard_at_ms)
RECORD(import_job, IMPORT_JOB_FIELDS);
LIST(import_job);

#define TENANT_IMPORTS_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, import_job_list, jobs) /* the oldest first */
RECORD(tenant_imports, TENANT_IMPORTS_FIELDS);

#define IMPORT_REQUEST_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, import_job, job) /* whole in a report, and only its id and key in a stop */ \
    F(R, 3, flag, is_ahead)  /* a stop also holds for an import that is yet to arrive */
RECORD(import_request, IMPORT_REQUEST_FIELDS);
/* clang-format on */

status_t import_id_check(slice_t import_id, problem_t *problem);

/* ST_NOT_FOUND, with a problem, unless it is in the list. */
status_t import_job_find(import_job_list_t jobs, slice_t import_id, import_job_t **job,
                         problem_t *problem);

#endif
