#include "proto/model/links/import_job.h"

#include "proto/model/values/checks.h"
#include "proto/model/values/text.h"

status_t import_id_check(slice_t import_id, problem_t *problem) {
    if (import_id.len && import_id.len <= ID_MAX_BYTES && text_is_alnum_or(import_id, "-_"))
        return ST_OK;
    return field_refuse(problem, "import_id", "must be 1 to %d letters, digits, - and _",
                        ID_MAX_BYTES);
}

status_t import_job_find(import_job_list_t jobs, slice_t import_id, import_job_t **job,
                         problem_t *problem) {
    for (size_t i = 0; i < jobs.count; i++) {
        if (slice_equal(jobs.items[i].import_id, import_id)) {
            *job = &jobs.items[i];
            return ST_OK;
        }
    }
    problem_set(problem, ST_NOT_FOUND,
                "there is no such import; its file may not have arrived yet, and only the "
                "tenant's latest %d are kept",
                IMPORT_JOBS_KEPT);
    return ST_NOT_FOUND;
}
