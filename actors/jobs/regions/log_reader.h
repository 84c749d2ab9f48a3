/* Brings one actor's records or clicks from another region into this one, and stores how far it has
 * come as a bookmark in the directory. It works through its host, and touches no socket or clock.
 */
#ifndef ACTORS_JOBS_REGIONS_LOG_READER_H
#define ACTORS_JOBS_REGIONS_LOG_READER_H

#include "proto/client/log_follower.h"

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
    log_follower_t follower;                     /* ahead of the stored bookmark */
    uint64_t generation, sequence, stored_index; /* the last two are the stored bookmark's */
} log_reader_t;

typedef struct {
    bool is_at_end; /* this region now has all that the actor had when it was asked */
    bool is_copying;
    region_ownership_t region_ownership; /* as the actor sees it */
} log_reader_news_t;

/* A number that changes when either region is restored or hears of a takeover. One region may then
 * hold records that the other lacks and that no log mentions, so everything is copied again. */
uint64_t log_reader_generation(const cluster_t *here, const cluster_t *there);

/* Transfers one page. After a failure, the next call repeats whatever may not have arrived. */
status_t log_reader_advance(log_reader_t *self, arena_t *arena, const cluster_t *here,
                            uint64_t generation, log_reader_news_t *news);

#endif
