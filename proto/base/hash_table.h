/* A hash table from byte strings to pointers. Not thread-safe. */
#ifndef PROTO_BASE_HASH_TABLE_H
#define PROTO_BASE_HASH_TABLE_H

#include "proto/base/slice.h"

typedef struct hash_table hash_table_t;

/* `free_value`, unless NULL, is called for each value that is replaced, removed or left over. */
hash_table_t *hash_table_new(void (*free_value)(void *value));
void hash_table_destroy(hash_table_t **self_p);

void *hash_table_get(hash_table_t *self, slice_t key);
/* Copies the key. The value must not be NULL. */
void hash_table_put(hash_table_t *self, slice_t key, void *value);
void hash_table_remove(hash_table_t *self, slice_t key);
void hash_table_clear(hash_table_t *self);
size_t hash_table_count(hash_table_t *self);

/* Visits values in no order, ending with NULL; the table must not change meanwhile. `key` may be
 * NULL. */
void *hash_table_first(hash_table_t *self, slice_t *key);
void *hash_table_next(hash_table_t *self, slice_t *key);

#endif
