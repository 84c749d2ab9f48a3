/* The entries of one list, held as hashes, and the rules for what an entry covers. */
#ifndef PROTO_SCREENING_LISTS_ENTRY_SET_H
#define PROTO_SCREENING_LISTS_ENTRY_SET_H

#include "proto/screening/lists/location.h"

/* An entry takes one hash, or one for each parameter of its query. */
enum { ENTRY_SET_MAX_HASHES = 12 * 1000 * 1000 };

typedef struct entry_set entry_set_t;

entry_set_t *entry_set_new(void);
void entry_set_destroy(entry_set_t **self_p);

/* False when the set is full. */
bool entry_set_add(entry_set_t *self, arena_t *arena, const location_t *entry);
bool entry_set_covers(const entry_set_t *self, arena_t *arena, const location_t *location);

/* Neither depends on the order, spelling or repetition of entries. */
size_t entry_set_count(const entry_set_t *self);
uint64_t entry_set_digest(const entry_set_t *self);

#endif
