/* Small decimal fractions, read exactly and whatever the locale. */
#ifndef PROTO_MODEL_VALUES_DECIMAL_H
#define PROTO_MODEL_VALUES_DECIMAL_H

#include "proto/base/slice.h"

/* Reads "12", "12.5" or ".5" in units of the last of `places` (at most 9) decimals: with two,
 * "12.5" is 1250. False for a sign, a finer fraction, or a whole part above UINT32_MAX. */
bool decimal_parse(slice_t text, unsigned places, uint64_t *units);

#endif
