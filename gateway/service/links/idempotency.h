/* Making a repeated request give the same links again. */
#ifndef GATEWAY_SERVICE_LINKS_IDEMPOTENCY_H
#define GATEWAY_SERVICE_LINKS_IDEMPOTENCY_H

#include "gateway/service/links/create.h"

/* Claims the caller's key for `request`, which is any bytes that are the same in a repeat, and
 * gives each draft its mark. ST_KEY_REUSED when the key went with another request in the last day.
 */
status_t idempotency_mark(const operation_t *operation, slice_t key, slice_t request,
                          draft_t *drafts, size_t count);

#endif
