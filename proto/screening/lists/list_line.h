/* Reads one line of a list in whichever format it has. */
#ifndef PROTO_SCREENING_LISTS_LIST_LINE_H
#define PROTO_SCREENING_LISTS_LIST_LINE_H

#include "proto/screening/lists/location.h"

typedef enum { LINE_BLANK, LINE_COMMENT, LINE_ENTRIES, LINE_UNREADABLE } line_kind_t;

/* What earlier lines of the file have shown. */
typedef struct {
    bool allows_single_labels; /* from a feed, "com" would be damage, not a wish to block it all */
    bool is_past_header;
    size_t url_column; /* from 1; 0 unless the file is CSV */
} line_format_t;

/* A hosts file's line may have several entries, or only names that are ignored. */
line_kind_t list_line_read(line_format_t *format, arena_t *arena, slice_t line,
                           location_list_t *entries);

#endif
