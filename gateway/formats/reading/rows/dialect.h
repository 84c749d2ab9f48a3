/* Finds a file's format, separator and header from its first lines. */
#ifndef GATEWAY_FORMATS_READING_ROWS_DIALECT_H
#define GATEWAY_FORMATS_READING_ROWS_DIALECT_H

#include "gateway/formats/reading/rows/row.h"

typedef enum { FORMAT_CSV, FORMAT_LIST, FORMAT_JSON } format_t;

typedef struct {
    format_t format;
    char separator;       /* of a table */
    uint64_t header_line; /* from 1; 0 unless it is a table */
} dialect_t;

/* Gives ST_UNREADABLE_FILE, with advice, if the text has no links in a known form. */
status_t dialect_recognise(slice_t start, dialect_t *dialect, problem_t *problem);

const char *format_name(format_t format);

#endif
