/* A change is what one request did to the records of one slot, in the form that the log stores. It
 * has no derived rows: whoever applies the change computes those. */
#ifndef STORAGE_CORE_CHANGE_H
#define STORAGE_CORE_CHANGE_H

#include "proto/wire/envelope.h"

typedef enum { EDIT_PUT = 0, EDIT_DELETE = 1, EDIT_DELETE_RANGE = 2 } edit_kind_t;

/* clang-format off */
#define EDIT_FIELDS(F, R) \
    F(R, 1, u64, kind) \
    F(R, 2, bytes, key) \
    F(R, 3, bytes, value) /* for a range, the first key past it */
RECORD(edit, EDIT_FIELDS);
LIST(edit);

#define CHANGE_FIELDS(F, R) \
    F(R, 1, position, position) \
    F(R, 2, u64, slot)       /* 0 outside shards */ \
    F(R, 3, i64, at_ms) \
    F(R, 4, edit_list, edits) \
    F(R, 5, bytes, request_id) /* empty when the actor acted by itself */ \
    F(R, 6, bytes, answer)   /* the reply's body, for a retry */ \
    F(R, 7, u64, log_offset) /* about how many bytes were ever logged before this */ \
    F(R, 8, flag, continues_group) /* it was committed together with the one before */ \
    F(R, 9, flag, is_foreign) /* it is not passed on to other regions, as when one of them made it */ \
    F(R, 10, flag, may_use_reserve) /* a replica that is below --min-free-mb takes it too */
RECORD(change, CHANGE_FIELDS);
/* clang-format on */

/* These keep the slices, not copies. */
void change_put(change_t *self, arena_t *arena, slice_t key, slice_t value);
void change_delete(change_t *self, arena_t *arena, slice_t key);
void change_delete_range(change_t *self, arena_t *arena, slice_t first, slice_t limit);

#endif
