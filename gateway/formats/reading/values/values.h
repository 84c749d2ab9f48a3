/* Counts, flags, lists and short links as people and other services write them. */
#ifndef GATEWAY_FORMATS_READING_VALUES_VALUES_H
#define GATEWAY_FORMATS_READING_VALUES_VALUES_H

#include "proto/codec/codec.h"

/* Removes white space, no-break spaces, byte order marks and NULs from both ends. */
slice_t value_trim(slice_t text);
/* Turns full-width digits and signs, which East Asian keyboards type, into ASCII. */
slice_t value_narrow(arena_t *arena, slice_t text);
/* Whether it is one of the space-separated words, in any ASCII case. */
bool value_is_one_of(slice_t text, const char *words);
/* Empty, or what databases and people write for that. */
bool value_is_none(slice_t text);

/* 1204, with any grouping of thousands, or as 1204.0 or 1.204E+03. False for a fraction. */
bool value_to_count(slice_t text, uint64_t *count);
bool value_to_flag(slice_t text, bool *flag);

/* A JSON array of names, or names between any of the `separators`; trimmed, copied, and each once.
 * Stops after one more than `most`. False for an array that holds something else. */
bool value_to_list(arena_t *arena, slice_t text, const char *separators, size_t most,
                   text_list_t *list);

/* The host and the code in another service's short link. */
typedef struct {
    slice_t host; /* may be empty */
    slice_t code; /* not checked */
} short_link_t;

/* From "https://bit.ly/promo", "bit.ly/promo" or "promo". */
short_link_t short_link_split(arena_t *arena, slice_t text);
/* From a column of codes, where "v1.2/notes" has no host, and "/docs/" is "docs". */
short_link_t short_link_of_code(arena_t *arena, slice_t text);

#endif
