/* Watches over the open connections. In civetweb each holds a worker for its whole life, and a body
 * may trickle in for ever; so this cuts off those that are past their deadline and, when workers
 * run short, those that are idle. */
#ifndef GATEWAY_HTTP_CONNECTIONS_H
#define GATEWAY_HTTP_CONNECTIONS_H

#include "gateway/http/sockets.h"
#include "proto/base/metrics.h"

typedef struct connections connections_t;
/* A worker's place for the connection that it is serving. */
typedef struct connection connection_t;

/* How many of the workers, when taken, leave too few for newcomers. */
size_t connections_crowd(size_t workers);

connections_t *connections_start(ports_t ports, size_t workers, int64_t timeout_ms,
                                 metrics_t *metrics);
void connections_stop(connections_t **self_p);

/* Once for each worker. */
connection_t *connections_claim(connections_t *self);

/* From now on, every reply closes its connection and idle ones are cut. Returns once the requests
 * that were under way are answered, or have had their time. */
void connections_drain(connections_t *self);
/* Returns once none is open, or they have had their time. */
void connections_await_closed(connections_t *self);

/* The worker reports what it is doing. */
void connection_opened(connection_t *self);
void connection_await_request(connection_t *self, int64_t now_ms);
void connection_serve(connection_t *self, const char *peer_address, unsigned peer_port,
                      unsigned local_port, int64_t now_ms);
/* 0 allows the usual time. */
void connection_await_body(connection_t *self, int64_t timeout_ms);
/* After the body; false if it was cut off. */
bool connection_resume(connection_t *self);
void connection_closing(connection_t *self);

/* For its worker, from the first request on. -1 after a reset. */
int connection_descriptor(connection_t *self);
bool connection_peer_is_gone(connection_t *self);

/* Whether to close after this reply, so that others get a turn. */
bool connection_should_close(const connection_t *self);

#endif
