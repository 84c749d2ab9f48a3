/* Keeping a spreadsheet from running text as a formula, in a way that can be undone. An apostrophe
 * goes before the start of one: at the start of a cell, and after a semicolon, where a spreadsheet
 * that expects those as separators would start a cell. */
#ifndef GATEWAY_FORMATS_READING_VALUES_FORMULAS_H
#define GATEWAY_FORMATS_READING_VALUES_FORMULAS_H

#include "proto/base/arena.h"

/* Text that needs no change is not copied. */
slice_t formula_guard(arena_t *arena, slice_t text);
slice_t formula_unguard(arena_t *arena, slice_t text);

#endif
