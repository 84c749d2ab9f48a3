/* The long reads that wait for an actor's scanner. Tenants take turns, one step each, and each
 * tenant's own reads are served in order. Reads for no tenant, such as those of backups and moves,
 * together count as one more. For one thread. */
#ifndef ACTORS_RUNTIME_SCAN_QUEUE_H
#define ACTORS_RUNTIME_SCAN_QUEUE_H

#include "actors/runtime/engine.h"

typedef struct scan_queue scan_queue_t;

scan_queue_t *scan_queue_new(void);
/* It must be empty. */
void scan_queue_destroy(scan_queue_t **self_p);

/* Moves in all of `requests`, which are queued_request_t. */
void scan_queue_add(scan_queue_t *self, queue_t *requests);
size_t scan_queue_count(const scan_queue_t *self);
/* The read whose turn it is, which stays in the queue; NULL when there is none. */
queued_request_t *scan_queue_first(const scan_queue_t *self);
/* Passes the turn on, and removes that read if it is finished. */
void scan_queue_end_turn(scan_queue_t *self, bool is_finished);

#endif
