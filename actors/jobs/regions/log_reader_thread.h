/* A thread that keeps following one actor of another region. */
#ifndef ACTORS_JOBS_REGIONS_LOG_READER_THREAD_H
#define ACTORS_JOBS_REGIONS_LOG_READER_THREAD_H

#include "proto/client/client.h"

typedef struct tracker tracker_t;

/* The last time that this region had all that the actor had. Zeroed before the first. */
typedef struct {
    int64_t at_ms; /* on the steady clock */
    uint64_t generation;
    uint64_t map_epoch; /* of the actor's region */
    duties_t duties;    /* what the actor knew to be handed over before that */
    bool is_copying;    /* at present */
} progress_t;

tracker_t *tracker_start(client_t *here, client_t *there, uint64_t region, const member_t *actor);
/* Without waiting, so that several can wind down at once. */
void tracker_ask_to_stop(tracker_t *self);
void tracker_stop(tracker_t **self_p);

progress_t tracker_progress(tracker_t *self);

#endif
