/* Turns a file's text into rows as it comes in. */
#ifndef GATEWAY_FORMATS_READING_ROWS_ROWS_H
#define GATEWAY_FORMATS_READING_ROWS_ROWS_H

#include "gateway/formats/reading/rows/dialect.h"

typedef struct {
    void *state;
    /* Fails only when the sink does. */
    status_t (*feed)(void *state, slice_t text, bool is_last);
    void (*destroy)(void *state);
} rows_t;

/* For a table, or a list of URLs. */
rows_t table_rows_new(dialect_t dialect, row_sink_t sink);
/* For JSON or NDJSON, whose keys are read as a table's columns are. */
rows_t json_rows_new(row_sink_t sink);

#endif
