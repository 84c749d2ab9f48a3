/* What is left of links' `max_clicks`, for their owners. */
#ifndef GATEWAY_SERVICE_LINKS_CLICKS_LEFT_H
#define GATEWAY_SERVICE_LINKS_CLICKS_LEFT_H

#include "gateway/service/links/links.h"

/* Sets `clicks_left` of the limited links among them, and shows a link that has none as expired.
 * It asks no actor about other links. After a failure, some may be set all the same. */
status_t links_count_left(const operation_t *operation, counted_links_t links, int64_t timeout_ms);
/* The same for one link. A failure leaves the number unknown. */
counted_link_t link_with_clicks_left(const operation_t *operation, const link_t *link);

/* The two steps of an edit that changes `max_clicks`. Before the write, the link expires if it has
 * had that many clicks already. Afterwards, its shard starts counting if it does not yet. */
status_t link_prepare_limit(const operation_t *operation, const link_t *before, link_t *link);
void link_start_counting(const operation_t *operation, const link_t *before, const link_t *link);

#endif
