/* The workers: civetweb on a loopback address, which serves the event loops alone.
 *
 * A loop writes each request anew, so that civetweb cannot read it differently. Its first header
 * has this process's secret and what the worker needs to know of the client. civetweb gives a
 * thread to each connection, so the loops share as many connections as there are threads. */
#ifndef GATEWAY_HTTP_WORKERS_H
#define GATEWAY_HTTP_WORKERS_H

#include "gateway/http/server_state.h"

/* How a loop tells a worker what has become of the client. */
enum { CLIENT_HAS_ENDED = 1, CLIENT_IS_TOO_SLOW = 2, CLIENT_IS_LOST = 4 };

/* A connection to one worker. */
typedef struct worker_channel {
    int socket; /* not blocking; -1 for none */
    _Atomic unsigned client_state;
    int64_t idle_since_ms;
    struct worker_channel *next_free;
} worker_channel_t;

status_t workers_start(workers_t **self_p, server_state_t *server, problem_t *problem);
/* Every channel must have been given back. Harmless on NULL. */
void workers_stop(workers_t **self_p);

/* The caller holds a permit for a worker. NULL when no connection can be made. */
worker_channel_t *workers_take_channel(workers_t *self);
/* Unless `is_reusable`, its connection is closed. */
void workers_give_back(workers_t *self, worker_channel_t *channel, bool is_reusable);

/* Writes the request as its worker gets it: with the body that it holds or, if `streams_body`, with
 * the header that announces the body to follow. */
void workers_write_request(const workers_t *self, const worker_channel_t *channel,
                           const request_t *request, bool streams_body, buffer_t *out);

#endif
