/* A write group collects writes until they are committed together. They reach RocksDB in key order
 * and without the writes that a later one replaces, which halves RocksDB's time for them. */
#ifndef STORAGE_CORE_GROUP_H
#define STORAGE_CORE_GROUP_H

#include "proto/base/slice.h"
#include "storage/core/store.h"

typedef struct group group_t;

typedef enum { WRITE_PUT, WRITE_DELETE, WRITE_MERGE, WRITE_DELETE_RANGE } write_kind_t;

group_t *group_new(void);
void group_destroy(group_t **self_p);
void group_clear(group_t *self);

/* Copies the key and the value. For a range, `value` is the first key past it. */
void group_add(group_t *self, write_kind_t kind, family_t family, slice_t key, slice_t value);

/* Records that neither the group nor the store has this key, so that the next look-up skips the
 * store. */
void group_note_absence(group_t *self, family_t family, slice_t key);

/* Whether the group puts or deletes the key; merges and range deletes are not found. For a delete,
 * `value->ptr` is NULL. */
bool group_find(const group_t *self, family_t family, slice_t key, slice_t *value);

/* 0 only when it is empty. */
size_t group_bytes(const group_t *self);

/* After this, the only valid call is group_clear. */
status_t group_commit(group_t *self, store_t *store, bool syncs, int64_t now_ms,
                      problem_t *problem);

#endif
