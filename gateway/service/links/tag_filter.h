/* Choosing the links that have all of some tags, in a list or an export. */
#ifndef GATEWAY_SERVICE_LINKS_TAG_FILTER_H
#define GATEWAY_SERVICE_LINKS_TAG_FILTER_H

#include "gateway/service/operation.h"

/* Refuses tags that no link could have. */
status_t tag_filter_check(const operation_t *operation, text_list_t tags);
/* Checks them, and puts them in the query. */
status_t tag_filter_apply(const operation_t *operation, text_list_t tags, link_query_t *query);

#endif
