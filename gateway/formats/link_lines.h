/* A link as a line of an export. Importing the line gives the link again. */
#ifndef GATEWAY_FORMATS_LINK_LINES_H
#define GATEWAY_FORMATS_LINK_LINES_H

#include "proto/model/links/link.h"

/* Without it, Excel reads UTF-8 as the system's old encoding. */
#define CSV_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* With this in its Prefer header, a request gets a last line of JSON that says how the export
 * ended. No link's line starts as that one does. */
#define EXPORT_OUTCOME_PREFERENCE "outcome-line"
#define EXPORT_OUTCOME_START "{\"outcome\":"

typedef enum { EXPORT_CSV, EXPORT_NDJSON } export_format_t;

/* What comes before the first link. */
void export_add_start(buffer_t *out, export_format_t format);
/* One line of text as a CSV cell that no spreadsheet runs. */
void export_add_cell(buffer_t *out, arena_t *arena, slice_t text);

typedef struct {
    const link_t *link;
    slice_t short_url;
    const char *state;    /* as the API names it */
    uint64_t clicks;      /* imported ones included */
    uint64_t clicks_left; /* if it has a limit */
    bool shows_password_hash;
} exported_link_t;

void export_add_link(buffer_t *out, arena_t *arena, export_format_t format,
                     const exported_link_t *exported);

#endif
