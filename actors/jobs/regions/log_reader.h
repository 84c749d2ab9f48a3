/* Following one actor of another region: a copy of its records, then its log, and a copy again if
 * the log has moved on. It works only through its host, and touches no socket or clock. */
#ifndef ACTORS_JOBS_REGIONS_LOG_READER_H
#define ACTORS_JOBS_REGIONS_LOG_READER_H

#include "proto/client/client.h"
#include "storage/core/key.h"

typedef struct {
    void *context;
    /* Each gives the first problem among the exchanges. */
    status_t (*ask_there)(void *context, arena_t *arena, exchange_t *exchange);
    status_t (*ask_here)(void *context, arena_t *arena, exchange_t *exchanges, size_t count);
} log_reader_host_t;

/* Set the first five, and leave the rest zeroed. */
typedef struct {
    log_reader_host_t host;
    uint64_t region, member;
    role_t role;
    uint64_t page_bytes; /* may change between steps; 0 for the largest */

    bool is_loaded;
    bookmark_t bookmark; /* ahead of the stored one, and without its key */
    key_builder_t next_key;
    uint64_t stored_index;
} log_reader_t;

typedef struct {
    bool is_at_end; /* this region now has all that the actor had when it was asked */
    bool is_copying;
    region_ownership_t region_ownership; /* as the actor sees them */
} log_reader_news_t;

/* Differs after either region was restored or heard of a takeover. Either may then hold records
 * that the other lacks and no log mentions, so all is copied again. */
uint64_t log_reader_generation(const cluster_t *here, const cluster_t *there);

/* Brings one page over. After a failure, the next call repeats what may be lacking. */
status_t log_reader_advance(log_reader_t *self, arena_t *arena, const cluster_t *here,
                            uint64_t generation, log_reader_news_t *news);

#endif
