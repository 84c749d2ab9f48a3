/* Language tags, such as "de" and "pt-BR". */
#ifndef PROTO_MODEL_VALUES_LANGUAGE_H
#define PROTO_MODEL_VALUES_LANGUAGE_H

#include "proto/base/arena.h"

/* The tag with hyphens and in its customary case; empty when it is not shaped like a tag. */
slice_t language_canonical(arena_t *arena, slice_t typed);

/* The tag that an Accept-Language header weighs highest, the first of equals; empty when there is
 * none. "*" names no language, and neither does a tag with the weight 0 or a malformed one. */
slice_t language_preferred(slice_t accept_language);

/* Whether `tag` is the canonical `range` or a variety of it: "de" covers "de-AT" but not "den". */
bool language_covers(slice_t range, slice_t tag);

#endif
