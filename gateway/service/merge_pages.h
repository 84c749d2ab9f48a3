/* Putting one page together from every actor that holds a part of a list. */
#ifndef GATEWAY_SERVICE_MERGE_PAGES_H
#define GATEWAY_SERVICE_MERGE_PAGES_H

#include "gateway/service/operation.h"

/* A page has fewer rows than were asked for only at the end of the list, or when a search has used
 * its time or the rows are very large; it then says where to go on. */
status_t merged_links_page(const operation_t *operation, link_query_t query, page_t *page);
status_t merged_audit_page(const operation_t *operation, audit_query_t query, page_t *page);
status_t merged_decisions_page(const operation_t *operation, decision_query_t query, page_t *page);

#endif
