/* Asking analytics for running totals. */
#ifndef GATEWAY_CLICKS_TOTALS_H
#define GATEWAY_CLICKS_TOTALS_H

#include "proto/client/client.h"

/* One total for each of at most TOTALS_MAX_LINKS links, in one request. A link without a code
 * stands for its tenant in this UTC month. */
status_t click_totals_ask(client_t *client, arena_t *arena, click_link_list_t links,
                          int64_t timeout_ms, click_total_t **totals);

#endif
