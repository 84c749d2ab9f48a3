/* A thread that keeps following one actor of another region. */
#ifndef ACTORS_JOBS_REGIONS_LOG_READER_THREAD_H
#define ACTORS_JOBS_REGIONS_LOG_READER_THREAD_H

#include "proto/client/client.h"

typedef struct log_reader_thread log_reader_thread_t;

/* The last time that this region had all that the actor had. Zeroed before the first. */
typedef struct {
    int64_t at_ms; /* on the steady clock */
    uint64_t generation;
    uint64_t map_epoch;                  /* of the actor's region */
    region_ownership_t region_ownership; /* what the actor knew to be handed over before that */
    bool is_copying;                     /* at present */
} progress_t;

log_reader_thread_t *log_reader_thread_start(client_t *here, client_t *there, uint64_t region,
                                             const member_t *actor);
/* Without waiting, so that several can wind down at once. */
void log_reader_thread_ask_to_stop(log_reader_thread_t *self);
void log_reader_thread_stop(log_reader_thread_t **self_p);

progress_t log_reader_thread_progress(log_reader_thread_t *self);

#endif
