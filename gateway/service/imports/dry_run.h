/* What a dry run would have made so far, so that it sees a file's rows clash with one another. It
 * keeps fingerprints, in fixed memory, of the first three million links. */
#ifndef GATEWAY_SERVICE_IMPORTS_DRY_RUN_H
#define GATEWAY_SERVICE_IMPORTS_DRY_RUN_H

#include "proto/wire/link_messages.h"

typedef struct dry_run dry_run_t;

dry_run_t *dry_run_new(void);
void dry_run_destroy(dry_run_t **self_p);

/* What a shard would say of a link whose code it does not know, had it the earlier ones. */
import_outcome_t dry_run_find(const dry_run_t *self, arena_t *arena, const link_t *link);
void dry_run_add(dry_run_t *self, arena_t *arena, const link_t *link);

#endif
