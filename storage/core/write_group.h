/* A write group collects writes until they are committed together. They reach RocksDB in key order
 * and without the writes that a later one replaces, which halves RocksDB's time for them. */
#ifndef STORAGE_CORE_WRITE_GROUP_H
#define STORAGE_CORE_WRITE_GROUP_H

#include "proto/wire/envelope.h"
#include "storage/core/store.h"

typedef struct write_group write_group_t;

typedef enum { WRITE_PUT, WRITE_DELETE, WRITE_MERGE, WRITE_DELETE_RANGE } write_kind_t;

write_group_t *write_group_new(void);
void write_group_destroy(write_group_t **self_p);
void write_group_clear(write_group_t *self);

/* Copies the key and the value. For a range, `value` is the first key past it. */
void write_group_add(write_group_t *self, write_kind_t kind, family_t family, slice_t key,
                     slice_t value);

/* Records that neither the group nor the store has this key, so that the next look-up skips the
 * store. */
void write_group_note_absence(write_group_t *self, family_t family, slice_t key);

/* Whether the group puts or deletes the key; merges and range deletes are not found. For a delete,
 * `value->ptr` is NULL. */
bool write_group_find(const write_group_t *self, family_t family, slice_t key, slice_t *value);

/* Copies the values that the group puts under keys with that prefix. */
bytes_list_t write_group_values(const write_group_t *self, arena_t *arena, family_t family,
                                slice_t prefix);

/* 0 only when it is empty. */
size_t write_group_bytes(const write_group_t *self);

/* `end` is where the log ends with this group. After this, the only valid call is
 * write_group_clear. */
status_t write_group_commit(write_group_t *self, store_t *store, position_t end, bool syncs,
                            int64_t now_ms, problem_t *problem);

#endif
