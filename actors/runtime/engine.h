/* Runs an actor's core on its store: request frames in, reply frames out, with no socket. */
#ifndef ACTORS_RUNTIME_ENGINE_H
#define ACTORS_RUNTIME_ENGINE_H

#include "actors/runtime/actor.h"
#include "actors/runtime/admission.h"
#include "proto/base/mailbox.h"

/* One request on its way through an actor. */
typedef struct {
    queue_item_t item;
    arena_t arena;
    wire_request_t request;
    const message_t *message;
    handler_fn *handle;
    status_t status;
    problem_t problem;
    bool is_stale, try_again, is_in_doubt, is_replica; /* as in the reply */
    uint64_t elsewhere;
    slice_t answer;
    slice_t reply;  /* the frame to send; empty until there is one */
    void *progress; /* of a long read */
    bool has_waited;
    bool awaits_admission;
} queued_request_t;

typedef struct engine engine_t;

/* `identity` and `settings` must outlive it. A replica's engine answers and changes nothing until
 * it is given a lease. NULL on failure. */
engine_t *engine_open(const actor_t *actor, identity_t *identity, const settings_t *settings,
                      bool is_replica, int64_t now_ms, problem_t *problem);
void engine_close(engine_t **self_p);

/* Call this before the first request. Nothing is sent through the client, which must last until the
 * last request. */
void engine_follow_cluster(engine_t *self, client_t *client);

admission_t *engine_admission(engine_t *self);
metrics_t *engine_metrics(engine_t *self);
position_t engine_position(const engine_t *self);
const actor_t *engine_actor(const engine_t *self);

/* Copies and decodes a frame. False when the request already has its reply, such as a refusal. */
bool engine_accept(engine_t *self, queued_request_t *queued, slice_t frame);
/* Answers an accepted request with ST_BUSY. */
void engine_shed(engine_t *self, queued_request_t *queued);

/* Serves a read, on any thread. False, with no reply, when it chose to wait or, if it is a
 * long one, has further steps. */
bool engine_read(engine_t *self, queued_request_t *queued, int64_t now_ms, bool may_wait);

/* Only the writer calls these. engine_write takes a group of requests from `waiting`, commits it
 * with one sync and moves it to `answered`. engine_tick runs the housekeeping, and returns true
 * when it should run again after engine_rest_ms. */
void engine_write(engine_t *self, queue_t *waiting, queue_t *answered, int64_t now_ms);
bool engine_tick(engine_t *self, bool may_change, int64_t now_ms);
int64_t engine_rest_ms(const engine_t *self);

#endif
