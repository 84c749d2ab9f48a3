/* An event loop: a thread that waits on many connections, and gives each that is ready a turn in a
 * fiber. One fiber takes turn after turn, and another is started only when it has to wait. */
#ifndef GATEWAY_HTTP_LOOP_H
#define GATEWAY_HTTP_LOOP_H

#include "gateway/http/connection.h"

typedef struct loop loop_t;

/* NULL when there are no descriptors for it. */
loop_t *loop_new(server_state_t *server);
/* Its watchers can be set before this, and afterwards only from its own thread. */
void loop_start(loop_t *self);
/* No connection may be left. Harmless on NULL. */
void loop_destroy(loop_t **self_p);

connection_set_t *loop_connections(loop_t *self);

/* The rest is for any thread. */

/* Gives it a connection that was made for its set. With `is_own_thread`, the mailbox is skipped. */
void loop_adopt(loop_t *self, connection_t *connection, bool is_own_thread);
/* Makes it end its longest idle connection, or else its slowest request, if that is old enough. */
void loop_ask_for_room(loop_t *self);
/* Makes it notice that the server drains. */
void loop_wake(loop_t *self);

/* When its longest idle connection became idle, and when its slowest request began; INT64_MAX
 * for none. */
int64_t loop_idle_since_ms(const loop_t *self);
int64_t loop_reading_since_ms(const loop_t *self);

/* A connection that has just been used may have a request on its way. */
enum { EVICTABLE_IDLE_MS = 100, EVICTABLE_READING_MS = 1000 };

#endif
