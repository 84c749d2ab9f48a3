/* What a dry run would have made so far, so that it sees a file's rows clash with one another. It
 * keeps fingerprints, in fixed memory, of the first three million links. */
#ifndef GATEWAY_SERVICE_IMPORTS_DRY_RUN_H
#define GATEWAY_SERVICE_IMPORTS_DRY_RUN_H

#include "proto/wire/link_messages.h"

enum { DRY_RUN_PLACES = 1 << 22 };

/* With the bits that choose its place in the table, a name's fingerprint has over 50 bits. */
typedef struct {
    uint32_t name; /* 0 for a free place */
    uint32_t destination;
} fingerprint_t;

/* Starts zeroed. */
typedef struct {
    size_t count;
    fingerprint_t places[DRY_RUN_PLACES];
} dry_run_t;

/* What a shard would say of a link whose code it does not know, had it the earlier ones. */
import_outcome_t dry_run_find(const dry_run_t *self, arena_t *arena, const link_t *link);
void dry_run_add(dry_run_t *self, arena_t *arena, const link_t *link);

#endif
