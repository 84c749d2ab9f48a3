/* Percent-encoding. */
#ifndef PROTO_MODEL_URL_PERCENT_H
#define PROTO_MODEL_URL_PERCENT_H

#include "proto/base/arena.h"

/* Decodes each %XX; a "%" without two hex digits stays. Text without a "%" is not copied. */
slice_t percent_decode(arena_t *arena, slice_t text);
/* The same for a name or value in a query or form, where "+" means a space. */
slice_t percent_decode_form(arena_t *arena, slice_t text);
/* Encodes every byte but ASCII letters, digits, "-._~" and the characters in `also_keep`. */
slice_t percent_encode(arena_t *arena, slice_t text, const char *also_keep);

enum { PERCENT_BYTE_LENGTH = 3 };
/* Writes one %XX and returns its end. */
char *percent_write_byte(char *place, char byte);

#endif
