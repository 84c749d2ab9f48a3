/* A link as a line of an export. Importing the line gives the link again. */
#ifndef GATEWAY_FORMATS_LINK_LINES_H
#define GATEWAY_FORMATS_LINK_LINES_H

#include "gateway/service/operation.h"

typedef enum { EXPORT_CSV, EXPORT_NDJSON } export_format_t;

/* What comes before the first link. */
void export_add_start(buffer_t *out, export_format_t format);
/* One line of text as a CSV cell that no spreadsheet runs. */
void export_add_cell(buffer_t *out, arena_t *arena, slice_t text);
/* `clicks` is its total, imported ones included. */
void export_add_link(buffer_t *out, export_format_t format, const operation_t *operation,
                     const link_t *link, uint64_t clicks);

#endif
