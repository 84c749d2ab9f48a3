/* Splitting the lines of one row into cells, with libcsv. */
#ifndef GATEWAY_FORMATS_READING_ROWS_CELLS_H
#define GATEWAY_FORMATS_READING_ROWS_CELLS_H

#include <csv.h>

#include "gateway/formats/reading/rows/columns.h"
#include "proto/base/arena.h"

/* For a table of one column. */
#define NO_SEPARATOR '\x1F'

typedef enum { CELLS_UNUSED, CELLS_WHOLE, CELLS_IN_QUOTES, CELLS_STRAY_QUOTE } cells_state_t;

/* Starts zeroed. */
typedef struct {
    slice_t items[COLUMNS_MAX];
    size_t count;
    bool has_more; /* there were more than COLUMNS_MAX cells, and not only empty ones */
    arena_t arena; /* lasts as long as the row */

    struct csv_parser parser;
    cells_state_t state;
} cells_t;

void cells_free(cells_t *self);

/* Starts a row. Unless `is_strict`, a stray quote counts as text. */
void cells_begin(cells_t *self, char separator, bool is_strict);
/* Takes a line without its line feed. After CELLS_IN_QUOTES, the row continues on the next line. */
cells_state_t cells_add_line(cells_t *self, slice_t line);

#endif
