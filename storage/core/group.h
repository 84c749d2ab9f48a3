/* The writes of one group, until they are committed. They reach RocksDB in key order and without
 * those that a later one replaces, which halves the time that it takes over them. */
#ifndef STORAGE_CORE_GROUP_H
#define STORAGE_CORE_GROUP_H

#include "proto/base/slice.h"
#include "storage/core/store.h"

typedef struct group group_t;

typedef enum { WRITE_PUT, WRITE_DELETE, WRITE_MERGE, WRITE_DELETE_RANGE } write_kind_t;

group_t *group_new(void);
void group_destroy(group_t **self_p);
void group_clear(group_t *self);

/* Copies both. A range's `value` is the first key past it. */
void group_add(group_t *self, write_kind_t kind, family_t family, slice_t key, slice_t value);

/* For a key that neither it nor the store has, so that the next look need not ask the store. */
void group_note_absence(group_t *self, family_t family, slice_t key);

/* Whether the key was put or deleted; merges and ranges do not show. A delete has a NULL ptr. */
bool group_find(const group_t *self, family_t family, slice_t key, slice_t *value);

/* 0 only when it is empty. */
size_t group_bytes(const group_t *self);

/* Nothing but group_clear may follow. */
status_t group_commit(group_t *self, store_t *store, bool syncs, int64_t now_ms,
                      problem_t *problem);

#endif
