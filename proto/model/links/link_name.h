/* What a link is known by, and who changed it. */
#ifndef PROTO_MODEL_LINKS_LINK_NAME_H
#define PROTO_MODEL_LINKS_LINK_NAME_H

#include "proto/base/status.h"
#include "proto/codec/codec.h"

enum { DOMAIN_MAX_BYTES = 253 };

/* clang-format off */
#define LINK_NAME_FIELDS(F, R) \
    F(R, 1, text, domain) /* empty for the default domain, whatever its host name */ \
    F(R, 2, text, code)
RECORD(link_name, LINK_NAME_FIELDS);

/* Who made a change, and when by their clock. */
#define AUTHOR_FIELDS(F, R) \
    F(R, 1, text, actor) /* a key's id; empty for a guest */ \
    F(R, 2, i64, at_us)
RECORD(author, AUTHOR_FIELDS);
/* clang-format on */

/* Whether a name is short enough to be looked up, and free of the NUL that keys end parts with. */
status_t link_name_check(const link_name_t *self, problem_t *problem);

/* For a message: domain/code, or the code alone on the default domain. */
slice_t link_name_in_words(arena_t *arena, const link_name_t *name);

#endif
