/* Reading the rollups of one link, or of one tenant, day by day. */
#ifndef STORAGE_ANALYTICS_DAYS_H
#define STORAGE_ANALYTICS_DAYS_H

#include "storage/analytics/rollup.h"
#include "storage/core/view.h"

/* `rollup` is valid only during the call. Any status but ST_OK ends the walk. */
typedef status_t day_fn(void *context, uint64_t day, const rollup_t *rollup);

/* Calls `visit` for each day from `first` through `last` that has clicks, ascending. It costs a
 * seek for each span in the range, with clicks or not. */
status_t days_visit(const view_t *view, uint64_t generation, const click_link_t *link,
                    uint64_t first, uint64_t last, day_fn *visit, void *context);

#endif
