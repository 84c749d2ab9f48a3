/* Tells the directory how far an import has come, and learns from it when to stop. A thread of its
 * own does that, so it goes on while the upload or a shard stalls. An import does not depend on it:
 * while the directory cannot take its reports, it runs unseen. */
#ifndef GATEWAY_SERVICE_IMPORTS_REPORTER_H
#define GATEWAY_SERVICE_IMPORTS_REPORTER_H

#include "gateway/service/operation.h"

typedef struct import_reporter import_reporter_t;

/* `job` has the id, the name and whether it is a dry run. Its text and the operation must outlast
 * the reporter. With an empty id, nothing is reported. End it whatever this returns. */
status_t import_reporter_begin(import_reporter_t **self_p, const operation_t *operation,
                               import_job_t job);
/* Sends the last report. `status` is the import's, with its cause in the operation's problem. */
void import_reporter_end(import_reporter_t **self_p, status_t status);

/* ST_IMPORT_STOPPED once a stop is known. Any thread may call this and the rest. */
status_t import_reporter_check(import_reporter_t *self, problem_t *problem);
void import_reporter_expect_rows(import_reporter_t *self, uint64_t rows);

/* Every write is between these two. None begins once a stop is known, so the counts that are
 * reported with the state "stopped" are final. */
status_t import_reporter_begin_write(import_reporter_t *self, problem_t *problem);
void import_reporter_end_write(import_reporter_t *self, import_progress_t progress, bool is_done);

#endif
