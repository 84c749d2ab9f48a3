/* One page of a list that several actors hold parts of. Rows have sort keys, which put the newest
 * first and never change, so a cursor is simply the last key that was passed. */
#ifndef PROTO_MODEL_VALUES_PAGE_H
#define PROTO_MODEL_VALUES_PAGE_H

#include "proto/codec/codec.h"

enum { PAGE_MAX_ROWS = 1000, SORT_KEY_MAX_BYTES = 700, SORT_KEY_TIME_BYTES = 7 };

/* clang-format off */
#define PAGE_REQUEST_FIELDS(F, R) \
    F(R, 1, bytes, after) \
    F(R, 2, u64, limit)
RECORD(page_request, PAGE_REQUEST_FIELDS);

#define ROW_FIELDS(F, R) \
    F(R, 1, bytes, sort_key) \
    F(R, 2, bytes, record)
RECORD(page_row, ROW_FIELDS);
LIST(page_row);

#define PAGE_FIELDS(F, R) \
    F(R, 1, page_row_list, rows) \
    F(R, 2, bytes, stopped_at) /* the last key looked at; empty when nothing follows */ \
    F(R, 3, bytes, slots)      /* a shard's: the slot set that this covers */
RECORD(page, PAGE_FIELDS);
/* clang-format on */

/* The time, inverted, and then what tells rows of one moment apart. */
slice_t page_sort_key(arena_t *arena, int64_t time_us, slice_t rest);

/* The first `limit` rows of all the parts, as far as every part has looked. */
page_t page_merge(arena_t *arena, const page_t *parts, size_t count, size_t limit);

#endif
