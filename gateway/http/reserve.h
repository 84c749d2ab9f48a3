/* Keeps idle workers out of civetweb's sight until they are needed.
 *
 * civetweb wakes its longest-idle worker for each new connection, so with many of them every
 * connection pays for a switch of threads and for cold memory. With few, one that has finished
 * goes straight on to the next connection. At least one is always left to civetweb, unless all
 * are busy. */
#ifndef GATEWAY_HTTP_RESERVE_H
#define GATEWAY_HTTP_RESERVE_H

#include <stddef.h>

typedef struct reserve reserve_t;

reserve_t *reserve_new(size_t most_on_call);
void reserve_destroy(reserve_t **self_p);

/* For a worker with no connection. Returns when it should go and wait for one. */
void reserve_rest(reserve_t *self);
/* For a worker that has been given a connection. */
void reserve_note_busy(reserve_t *self);
/* From now on nobody rests. */
void reserve_disband(reserve_t *self);

#endif
