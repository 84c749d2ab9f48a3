/* Questions about text that hosts, URLs and codes all ask. */
#ifndef PROTO_MODEL_VALUES_TEXT_H
#define PROTO_MODEL_VALUES_TEXT_H

#include "proto/codec/codec.h"

bool text_is_ascii(slice_t text);
/* Whether it has only ASCII letters, digits and the characters in `others`. */
bool text_is_alnum_or(slice_t text, const char *others);
/* Whether UTF-8 text holds a C0 or C1 control character, or DEL. */
bool text_has_control(slice_t text);
/* Takes the first code point off text that is not empty. A byte that is not UTF-8 gives U+FFFD. */
int32_t text_take_character(slice_t *rest);
/* The ASCII lower case. Text without a capital is not copied. */
slice_t text_lower(arena_t *arena, slice_t text);
/* For showing any text on one line: control characters become spaces, and text of more than
 * `max_bytes`, which must be at least 3, is cut to that length with an ellipsis. */
slice_t text_excerpt(arena_t *arena, slice_t text, size_t max_bytes);

/* Whether `word` is among the space-separated `words`. */
bool words_include(const char *words, slice_t word);
bool texts_include(text_list_t texts, slice_t text);
bool texts_include_all(text_list_t texts, text_list_t wanted);

/* Puts it in NFC; false when it is not UTF-8. ASCII is not copied. */
bool text_compose(arena_t *arena, slice_t *text);
/* UTF-8 text in NFC and without letter case, in any script, for searching. */
slice_t text_fold(arena_t *arena, slice_t text);

#endif
