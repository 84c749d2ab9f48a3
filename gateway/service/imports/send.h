/* Taking links to their shards, in one message for each. */
#ifndef GATEWAY_SERVICE_IMPORTS_SEND_H
#define GATEWAY_SERVICE_IMPORTS_SEND_H

#include "gateway/service/imports/batch.h"

/* Sets an outcome for each row, never IMPORT_MOVED: a slot that moves is followed. After a
 * failure, some of the links may have been made. */
status_t import_send(const operation_t *operation, import_row_t *const *rows, size_t count,
                     bool is_dry_run, import_outcome_t *results);

#endif
