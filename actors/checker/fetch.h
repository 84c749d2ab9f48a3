/* One GET, bounded in time and size, to an address that the policy allows. */
#ifndef ACTORS_CHECKER_FETCH_H
#define ACTORS_CHECKER_FETCH_H

#include "proto/base/thread.h"
#include "proto/model/url/address.h"

typedef struct {
    const subnets_t *allowed;
    int64_t timeout_ms;
    thread_t *thread; /* the fetch is aborted when this thread is asked to stop */
} fetcher_t;

typedef struct {
    long status;         /* 0 when there was no answer */
    const char *failure; /* why there was no answer */
    bool is_forbidden;   /* every address of the host is one that we may not connect to */
    slice_t location;    /* of a redirect, absolute */
    slice_t content_type;
    slice_t body; /* at most the first 256 KiB */
    int64_t retry_after_s;
} fetched_t;

/* Follows no redirect. */
fetched_t fetch(const fetcher_t *self, arena_t *arena, slice_t url);

#endif
