/* Which characters an alias may hold: visible ones, and the invisible ones that are part of them.
 */
#ifndef PROTO_MODEL_LINKS_CODE_CHARACTERS_H
#define PROTO_MODEL_LINKS_CODE_CHARACTERS_H

#include <stddef.h>
#include <stdint.h>

/* The index of the first code point that may not stand where it does, or `count` when all may. */
size_t code_characters_first_refused(const int32_t *points, size_t count);

#endif
