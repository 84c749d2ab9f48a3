/* Looking at a tenant's imports and stopping them, whichever gateway runs them. */
#ifndef GATEWAY_SERVICE_IMPORTS_JOBS_H
#define GATEWAY_SERVICE_IMPORTS_JOBS_H

#include "gateway/service/operation.h"

/* The oldest first. */
status_t imports_list(const operation_t *operation, import_job_list_t *jobs);
status_t imports_get(const operation_t *operation, slice_t import_id, import_job_t *job);

/* Waits a moment for it to end, so `job` may still be running. With `is_ahead`, an id that is not
 * known is recorded as stopped, and a file that arrives under it later makes no link. */
status_t imports_stop(const operation_t *operation, slice_t import_id, bool is_ahead,
                      import_job_t *job);

#endif
