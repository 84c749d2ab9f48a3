/* What kind of text a file is, from its first lines. */
#ifndef GATEWAY_FORMATS_READING_ROWS_DIALECT_H
#define GATEWAY_FORMATS_READING_ROWS_DIALECT_H

#include "gateway/formats/reading/rows/row.h"

typedef enum { FORMAT_CSV, FORMAT_LIST, FORMAT_JSON } format_t;

typedef struct {
    format_t format;
    char separator;       /* of a table */
    uint64_t header_line; /* likewise; 0 for a list */
} dialect_t;

/* ST_UNREADABLE_FILE, with advice, for what holds no links in a known form. */
status_t dialect_recognise(slice_t start, dialect_t *dialect, problem_t *problem);

const char *format_name(format_t format);

#endif
