/* Countries, by their two-letter ISO 3166 codes. */
#ifndef PROTO_MODEL_VALUES_COUNTRY_H
#define PROTO_MODEL_VALUES_COUNTRY_H

#include "proto/base/arena.h"

/* Two letters as capitals. Anything else is empty, and so are XX and ZZ, which proxies and
 * databases give for "unknown". */
slice_t country_parse(arena_t *arena, slice_t text);

#endif
