/* Rows of text in aligned columns on standard output. Cells may hold anybody's text. */
#ifndef GATEWAY_CLI_TERMINAL_COLUMNS_H
#define GATEWAY_CLI_TERMINAL_COLUMNS_H

#include "proto/base/arena.h"

enum { COLUMNS_MAX = 8 };

/* To start, zero it and set the first two members. Widths are kept from one print to the next. */
typedef struct {
    size_t count;
    bool may_cut[COLUMNS_MAX]; /* to fit a terminal; never in a pipe or a file */
    size_t widths[COLUMNS_MAX];
} columns_t;

typedef struct {
    slice_t cells[COLUMNS_MAX];
} text_row_t;

typedef struct {
    text_row_t *items;
    size_t count;
} text_rows_t;

void columns_print(columns_t *self, arena_t *arena, text_rows_t rows);

#endif
