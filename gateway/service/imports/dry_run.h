/* What a dry run would have made so far, so that it sees a file's rows clash with one another. It
 * keeps fingerprints of the first three million links, in a table of 32 MiB. */
#ifndef GATEWAY_SERVICE_IMPORTS_DRY_RUN_H
#define GATEWAY_SERVICE_IMPORTS_DRY_RUN_H

#include "proto/wire/link_messages.h"

typedef struct dry_run dry_run_t;

/* If the table does not fit `memory`, it is a sparse file without a name in `directory`. Close it
 * whatever this returns. */
status_t dry_run_open(dry_run_t **self_p, size_t memory, const char *directory, problem_t *problem);
void dry_run_close(dry_run_t **self_p);

/* What a shard would say of a link whose code it does not know, had it the earlier ones. */
status_t dry_run_find(const dry_run_t *self, arena_t *arena, const link_t *link,
                      import_outcome_t *outcome, problem_t *problem);
status_t dry_run_add(dry_run_t *self, arena_t *arena, const link_t *link, problem_t *problem);

#endif
