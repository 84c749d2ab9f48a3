/* A tenant's links with the most human clicks in a range of days. The search takes steps of a few
 * milliseconds, between which it holds nothing of the store. */
#ifndef STORAGE_ANALYTICS_RANKING_H
#define STORAGE_ANALYTICS_RANKING_H

#include "storage/analytics/ranking_candidates.h"

typedef struct ranking_search ranking_search_t;

/* It lives in `arena`. */
status_t ranking_begin(ranking_search_t **self_p, arena_t *arena, const ranking_request_t *request,
                       problem_t *problem);
/* Sets `has_more`, or else fills in the ranking. */
status_t ranking_step(ranking_search_t *self, deferred_t *deferred, candidate_cache_t *cache,
                      const view_t *view, ranking_t *ranking, bool *has_more);

#endif
