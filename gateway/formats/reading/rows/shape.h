/* What kind of text a file is, from its first lines. */
#ifndef GATEWAY_FORMATS_READING_ROWS_SHAPE_H
#define GATEWAY_FORMATS_READING_ROWS_SHAPE_H

#include "gateway/formats/reading/rows/row.h"

typedef enum { FORMAT_CSV, FORMAT_LIST, FORMAT_JSON } format_t;

typedef struct {
    format_t format;
    char separator;       /* of a table */
    uint64_t header_line; /* likewise; 0 for a list */
} shape_t;

/* ST_UNREADABLE_FILE, with advice, for what holds no links in a known form. */
status_t shape_recognise(slice_t start, shape_t *shape, problem_t *problem);

const char *format_name(format_t format);

#endif
