/* One write to one key, as a table or a write-ahead log holds it. */
#ifndef STORAGE_FORMATS_ROW_H
#define STORAGE_FORMATS_ROW_H

#include "proto/base/slice.h"

/* The values are RocksDB's. */
typedef enum { ROW_DELETE = 0, ROW_PUT = 1, ROW_MERGE = 2, ROW_DELETE_RANGE = 15 } row_kind_t;

typedef struct {
    uint64_t family;
    uint64_t sequence; /* a later write has a higher one; 0 once nothing older is left */
    row_kind_t kind;
    slice_t key;
    slice_t value; /* for a range, the first key past it */
} row_t;

/* `row` is valid only during the call. */
typedef void row_visit_fn(void *context, const row_t *row);

#endif
