/* What a dry run would have made so far, so that it sees a file's rows clash with one another. It
 * keeps fingerprints, in fixed memory, of the first three million links. */
#ifndef GATEWAY_SERVICE_IMPORTS_DRY_RUN_H
#define GATEWAY_SERVICE_IMPORTS_DRY_RUN_H

#include "proto/wire/link_messages.h"

typedef struct rehearsal rehearsal_t;

rehearsal_t *rehearsal_new(void);
void rehearsal_destroy(rehearsal_t **self_p);

/* What a shard would say of a link whose code it does not know, had it the earlier ones. */
arrival_t rehearsal_find(const rehearsal_t *self, arena_t *arena, const link_t *link);
void rehearsal_add(rehearsal_t *self, arena_t *arena, const link_t *link);

#endif
