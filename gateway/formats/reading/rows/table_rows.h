/* The rows of a table, or of a list of URLs, as its text comes in. */
#ifndef GATEWAY_FORMATS_READING_ROWS_TABLE_ROWS_H
#define GATEWAY_FORMATS_READING_ROWS_TABLE_ROWS_H

#include "gateway/formats/reading/rows/dialect.h"

typedef struct table_rows table_rows_t;

table_rows_t *table_rows_new(dialect_t dialect, row_sink_t sink);
void table_rows_destroy(table_rows_t **self_p);

/* Fails only when the sink does. */
status_t table_rows_feed(table_rows_t *self, slice_t text, bool is_last);

#endif
