/* Deduplication of clicks by event id. The ids that have been counted are separate records that are
 * never deleted, so a repeat is recognised even after its click was pruned from the log. */
#ifndef STORAGE_ANALYTICS_CLICK_DEDUPE_H
#define STORAGE_ANALYTICS_CLICK_DEDUPE_H

#include "proto/wire/click_batch.h"
#include "storage/core/change.h"
#include "storage/core/view.h"

/* Takes the clicks that were counted before out of the batch, and adds edits to `change` that
 * remember the others. */
status_t clicks_keep_new(const view_t *view, click_batch_t *batch, change_t *change);

#endif
