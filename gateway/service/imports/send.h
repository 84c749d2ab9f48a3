/* Taking links to their shards, in one message for each. */
#ifndef GATEWAY_SERVICE_IMPORTS_SEND_H
#define GATEWAY_SERVICE_IMPORTS_SEND_H

#include "gateway/service/imports/batch.h"

/* Longer than for one link, as a busy store may hold writes back while it compacts. */
enum { IMPORT_TIMEOUT_MS = 30000 };

typedef struct {
    bool is_dry_run;
    int64_t latest_start_ms; /* as in an exchange */
} import_terms_t;

#define IMPORT_DRY_RUN ((import_terms_t){.is_dry_run = true})

/* Sets an outcome for each row, never IMPORT_MOVED: a slot that moves is followed. After a
 * failure, some of the links may have been made. */
status_t import_send(const operation_t *operation, import_row_t *const *rows, size_t count,
                     import_terms_t terms, import_outcome_t *results);

#endif
