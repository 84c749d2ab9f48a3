/* The steps of one move, from a begun move to switched slots. It touches no socket or clock itself.
 */
#ifndef ACTORS_JOBS_REBALANCING_SLOT_MOVE_H
#define ACTORS_JOBS_REBALANCING_SLOT_MOVE_H

#include "proto/client/client.h"

/* name, as the log calls it */
#define MOVE_STEPS(X)                                                                              \
    X(BEGUN, "begun")                                                                              \
    X(COPIED, "copied")                                                                            \
    X(CAUGHT_UP, "caught up")                                                                      \
    X(FENCED, "fenced") X(COMPLETE, "complete at the target") X(SWITCHED, "switched")

#define MOVE_STEP_AS_ENUM(name, text) MOVE_##name,
typedef enum { MOVE_STEPS(MOVE_STEP_AS_ENUM) } move_step_t;

/* How a move sends messages and waits. Anything but ST_OK from these ends the move. */
typedef struct {
    void *context;
    status_t (*ask)(void *context, arena_t *arena, exchange_t *exchange);
    /* May pause. Called after that many bytes were copied, or with 0 if the target is not ready. */
    status_t (*pace)(void *context, size_t bytes);
    status_t (*reach)(void *context, move_step_t step);
} slot_move_host_t;

/* `cluster` is the record in which the move was begun. After a failure the caller rolls it back. */
status_t slot_move_run(const slot_move_host_t *host, const cluster_t *cluster);

/* Ends the move in the directory and tells both shards. Rolling back a move that is over does no
 * harm. */
status_t slot_move_end(const slot_move_host_t *host, const move_t *move, bool is_done);

#endif
