/* A tenant's links with the most human clicks in a range of days. */
#ifndef STORAGE_ANALYTICS_RANKING_H
#define STORAGE_ANALYTICS_RANKING_H

#include "storage/analytics/deferred.h"

status_t ranking_read(deferred_t *deferred, const view_t *view, const ranking_request_t *request,
                      ranking_t *ranking);

#endif
