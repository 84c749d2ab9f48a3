/* A hash table from byte strings to pointers. Not thread-safe. */
#ifndef PROTO_BASE_TABLE_H
#define PROTO_BASE_TABLE_H

#include "proto/base/slice.h"

typedef struct table table_t;

/* `free_value`, unless NULL, is called for each value that is replaced, removed or left over. */
table_t *table_new(void (*free_value)(void *value));
void table_destroy(table_t **self_p);

void *table_get(table_t *self, slice_t key);
/* Copies the key. The value must not be NULL. */
void table_put(table_t *self, slice_t key, void *value);
void table_remove(table_t *self, slice_t key);
void table_clear(table_t *self);
size_t table_count(table_t *self);

/* Visits values in no order, ending with NULL; the table must not change meanwhile. `key` may be
 * NULL. */
void *table_first(table_t *self, slice_t *key);
void *table_next(table_t *self, slice_t *key);

#endif
