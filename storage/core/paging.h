/* Filling one page from rows whose keys are a prefix and a sort key. */
#ifndef STORAGE_CORE_PAGING_H
#define STORAGE_CORE_PAGING_H

#include "proto/model/values/page.h"
#include "storage/core/view.h"

typedef struct {
    slice_t sort_key;
    slice_t value;
    const view_t *view; /* its arena lasts only for this row */
    slice_t record;     /* set it to put the row on the page */
    size_t cost;        /* in rows passed; add PAGING_LOAD_COST for each record loaded */
} candidate_t;

enum { PAGING_LOAD_COST = 20 };

typedef status_t paging_fn(const void *context, candidate_t *candidate);

/* Stops when the page is full or a bounded amount of work is done, so that a search which finds
 * little does not keep other requests waiting. */
status_t paging_scan(const view_t *view, family_t family, slice_t prefix,
                     const page_request_t *request, paging_fn *choose, const void *context,
                     page_t *page);

#endif
