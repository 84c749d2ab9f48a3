/* Deciding the outcome of each row in a batch, in the file's order: an earlier row wins a code, or
 * the last of a quota. */
#ifndef GATEWAY_SERVICE_IMPORTS_STORE_H
#define GATEWAY_SERVICE_IMPORTS_STORE_H

#include "gateway/service/imports/batch.h"
#include "gateway/service/imports/dry_run.h"

typedef struct {
    dry_run_t *dry_run; /* NULL unless it is a dry run */
    uint64_t room;      /* what a dry run has left of the quota */
} import_store_t;

/* `memory` is what a dry run may use. */
status_t import_store_begin(import_store_t *self, const operation_t *operation, bool is_dry_run,
                            size_t memory);
void import_store_free(import_store_t *self);

/* The operation's arena must be the batch's. After a failure, some rows are still open. */
status_t import_store_batch(import_store_t *self, const operation_t *operation, batch_t *batch);

#endif
