/* The links of a JSON or NDJSON file as rows, so that its keys are read as a table's columns are.
 */
#ifndef GATEWAY_FORMATS_READING_ROWS_JSON_ROWS_H
#define GATEWAY_FORMATS_READING_ROWS_JSON_ROWS_H

#include "gateway/formats/reading/rows/row.h"

typedef struct json_rows json_rows_t;

json_rows_t *json_rows_new(row_sink_t sink);
void json_rows_destroy(json_rows_t **self_p);

/* Fails only when the sink does. */
status_t json_rows_feed(json_rows_t *self, slice_t text, bool is_last);

#endif
