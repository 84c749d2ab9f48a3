/* The gateway's copy of every tenant, key, domain and recent revocation, kept current by following
 * the directory's log. So checking a key or a Host sends no message, and goes on while the
 * directory is down. */
#ifndef GATEWAY_STATE_DIRECTORY_CACHE_H
#define GATEWAY_STATE_DIRECTORY_CACHE_H

#include "proto/client/client.h"

typedef struct mirror mirror_t;

/* While the directory answers, the age of the copy stays well below `max_age_ms`. */
mirror_t *mirror_start(client_t *client, int64_t max_age_ms, metrics_t *metrics);
void mirror_stop(mirror_t **self_p);

bool mirror_is_loaded(const mirror_t *self);
/* Rises whenever the records change; 0 until they are loaded. */
uint64_t mirror_edition(const mirror_t *self);
/* How long ago it was last known to be complete. */
int64_t mirror_age_ms(const mirror_t *self);

/* Whether any key starts with that letter. Takes no lock. */
bool mirror_has_any(const mirror_t *self, char kind);

/* Decodes a copy of the record; false, with the value zeroed, when there is none. Threads do not
 * contend for a lock here. */
bool mirror_get(mirror_t *self, arena_t *arena, slice_t key, const codec_type_t *type, void *value);
#define MIRROR_GET(self, arena, key, name, value)                                                  \
    mirror_get(self, arena, key, &name##_type, (name##_t *){value})

/* Calls `visit` for each record whose key has that prefix. The bytes last only during the call. */
void mirror_visit(mirror_t *self, slice_t prefix, void (*visit)(slice_t value, void *context),
                  void *context);

/* Waits, briefly, until the copy includes the directory's change at that position. */
void mirror_await(mirror_t *self, position_t position);
/* The same for all that the directory has now, since another gateway may just have written. */
void mirror_catch_up(mirror_t *self, arena_t *arena);

#endif
