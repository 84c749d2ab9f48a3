/* "Did you mean": picks the offered word that is nearest to a mistyped one. */
#ifndef PROTO_BASE_SPELLING_H
#define PROTO_BASE_SPELLING_H

#include "proto/base/slice.h"

typedef struct {
    slice_t typed;
    const char *best; /* NULL while nothing offered is near enough */
    size_t distance;
} suggestion_t;

void suggestion_offer(suggestion_t *self, const char *word);

#endif
