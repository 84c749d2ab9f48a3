/* The click log, and the rollups that follow from it. */
#ifndef STORAGE_ANALYTICS_CLICK_LOG_H
#define STORAGE_ANALYTICS_CLICK_LOG_H

#include "proto/wire/click_messages.h"
#include "storage/core/journal.h"

/* Adds edits to `change` that log those clicks of an encoded batch that are new. ST_BAD_REQUEST
 * when the bytes are not a valid batch. */
status_t click_log_append(const view_t *view, slice_t bytes, change_t *change,
                          click_receipt_t *receipt);

/* How many clicks were ever logged. */
status_t click_log_total(const view_t *view, uint64_t *clicks);

/* Adds the clicks of each new log entry to their links' and tenants' rollups. Deleting an entry
 * leaves the rollups as they are. */
derive_fn click_log_derive;

#endif
