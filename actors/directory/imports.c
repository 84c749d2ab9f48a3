/* Keeps the progress of each tenant's recent imports, and the requests to stop them. */
#include <stdlib.h>

#include "actors/directory/handlers.h"
#include "storage/directory/kinds.h"

/* A gateway reports more often than this, to hear of a stop soon. */
enum { STORE_EVERY_MS = 500 };

static status_t load(call_t *call, tenant_imports_t *imports) {
    slice_t tenant_id = ((const import_request_t *)call->request)->tenant_id;
    TRY(call_require_version(call, DEPLOYMENT_V2));
    TRY(id_check("tenant_id", tenant_id, call->problem));
    TRY(directory_check_tenant(call, tenant_id));
    tenant_imports_t stored = {0};
    TRY(allow_missing(DIRECTORY_LOAD(&call->view, DIRECTORY_IMPORTS, tenant_id, &stored)));
    *imports = (tenant_imports_t){.tenant_id = tenant_id};
    for (size_t i = 0; i < stored.jobs.count; i++)
        if (call->now_ms - stored.jobs.items[i].heard_at_ms < IMPORT_JOB_KEPT_MS)
            LIST_ADD(call->arena, imports->jobs) = stored.jobs.items[i];
    return ST_OK;
}

static import_job_t as_shown(const call_t *call, import_job_t job) {
    if (job.state == IMPORT_RUNNING && call->now_ms - job.heard_at_ms > IMPORT_SILENCE_MS)
        job.state = IMPORT_INTERRUPTED;
    return job;
}

/* Drops the oldest dry run that has ended, or else the oldest import that has. */
static status_t make_room(call_t *call, import_job_list_t *jobs) {
    if (jobs->count < IMPORT_JOBS_KEPT)
        return ST_OK;
    import_job_t *dropped = NULL, *end = jobs->items + jobs->count;
    for (import_job_t *each = jobs->items; each < end; each++)
        if (as_shown(call, *each).state != IMPORT_RUNNING &&
            (!dropped || (each->is_dry_run && !dropped->is_dry_run)))
            dropped = each;
    if (!dropped)
        return problem_set(call->problem, ST_BUSY,
                           "the tenant has %d imports running; try again when one has ended",
                           IMPORT_JOBS_KEPT);
    memmove(dropped, dropped + 1, (size_t)(end - dropped - 1) * sizeof *dropped);
    jobs->count--;
    return ST_OK;
}

static status_t add(call_t *call, tenant_imports_t *imports, import_job_t job) {
    TRY(make_room(call, &imports->jobs));
    job.started_at_ms = job.heard_at_ms = call->now_ms;
    *(import_job_t *)call->reply = job;
    LIST_ADD(call->arena, imports->jobs) = job;
    DIRECTORY_PUT(&call->change, call->arena, DIRECTORY_IMPORTS, imports);
    return ST_OK;
}

static status_t check_job(const import_job_t *job, problem_t *problem) {
    TRY(import_id_check(job->import_id, problem));
    if (job->state > IMPORT_FAILED || job->name.len > IMPORT_NAME_MAX_BYTES ||
        job->key_id.len > ID_MAX_BYTES || job->failure_detail.len > sizeof problem->detail)
        return problem_set(problem, ST_BAD_REQUEST, "the import's record is not valid");
    return ST_OK;
}

status_t directory_report_import(call_t *call) {
    import_job_t job = ((const import_request_t *)call->request)->job, *known;
    tenant_imports_t imports;
    TRY(check_job(&job, call->problem));
    TRY(load(call, &imports));
    if (import_job_find(imports.jobs, job.import_id, &known, &(problem_t){0}) != ST_OK)
        return add(call, &imports, job);
    if (known->runner && known->runner != job.runner)
        return field_refuse(call->problem, "import_id",
                            "belongs to an earlier import; give each import a new one");
    *(import_job_t *)call->reply = *known;
    /* A report that timed out may arrive after the last one. */
    if (job.state == IMPORT_RUNNING && known->runner &&
        (known->state != IMPORT_RUNNING ||
         llabs(call->now_ms - known->heard_at_ms) < STORE_EVERY_MS))
        return ST_OK;
    job.is_asked_to_stop = known->is_asked_to_stop;
    job.started_at_ms = known->started_at_ms;
    job.heard_at_ms = call->now_ms;
    /* Whoever stops an import also ends its upload, which the gateway may notice first. */
    if (job.is_asked_to_stop && job.state == IMPORT_FAILED)
        job.state = IMPORT_STOPPED;
    *(import_job_t *)call->reply = *known = job;
    DIRECTORY_PUT(&call->change, call->arena, DIRECTORY_IMPORTS, &imports);
    return ST_OK;
}

status_t directory_stop_import(call_t *call) {
    const import_request_t *request = call->request;
    tenant_imports_t imports;
    import_job_t *known;
    TRY(load(call, &imports));
    status_t status = import_job_find(imports.jobs, request->job.import_id, &known, call->problem);
    if (status != ST_OK) {
        if (!request->is_ahead)
            return status;
        TRY(check_job(&request->job, call->problem));
        return add(call, &imports,
                   (import_job_t){request->job.import_id, .key_id = request->job.key_id,
                                  .state = IMPORT_STOPPED, .is_asked_to_stop = true});
    }
    if (known->state == IMPORT_RUNNING && !known->is_asked_to_stop) {
        known->is_asked_to_stop = true;
        DIRECTORY_PUT(&call->change, call->arena, DIRECTORY_IMPORTS, &imports);
    }
    *(import_job_t *)call->reply = as_shown(call, *known);
    return ST_OK;
}

status_t directory_list_imports(call_t *call) {
    tenant_imports_t *imports = call->reply;
    TRY(load(call, imports));
    for (size_t i = 0; i < imports->jobs.count; i++)
        imports->jobs.items[i] = as_shown(call, imports->jobs.items[i]);
    return ST_OK;
}
