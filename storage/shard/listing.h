/* Reads a shard's part of a list of links, audit entries or abuse decisions, from the given slots
 * only. */
#ifndef STORAGE_SHARD_LISTING_H
#define STORAGE_SHARD_LISTING_H

#include "proto/model/cluster/slot_set.h"
#include "proto/wire/abuse_messages.h"
#include "proto/wire/link_messages.h"
#include "storage/core/view.h"

status_t listing_links(const view_t *view, const link_query_t *query, const slot_set_t *slots,
                       int64_t now_ms, page_t *page);

/* These two leave out the entries from before `since_us`. */
status_t listing_audit(const view_t *view, const audit_query_t *query, const slot_set_t *slots,
                       int64_t since_us, page_t *page);
/* The entries of the one link that the query names. */
status_t listing_history(const view_t *view, const audit_query_t *query, int64_t since_us,
                         page_t *page);

status_t listing_decisions(const view_t *view, const decision_query_t *query,
                           const slot_set_t *slots, page_t *page);

#endif
