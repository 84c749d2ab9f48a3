/* Generated codes that a deployment may have given out and then lost to a restore. Nobody may
 * choose one of them, since it may be in print. */
#ifndef PROTO_MODEL_LINKS_LOST_CODES_H
#define PROTO_MODEL_LINKS_LOST_CODES_H

#include "proto/codec/codec.h"
#include "proto/model/links/generated_code.h"

/* clang-format off */
/* The codes of the IDs below a limit. */
#define ID_SPAN_FIELDS(F, R) \
    F(R, 1, bytes, key) /* of the permutation */ \
    F(R, 2, u64, region) \
    F(R, 3, u64, limit)
RECORD(id_span, ID_SPAN_FIELDS);
LIST(id_span);
/* clang-format on */

/* The limit under that key and region; 0 for none. */
uint64_t id_spans_limit(id_span_list_t self, slice_t key, uint64_t region);
/* Copies the span into the list, or raises the limit of the one with the same key and region. */
void id_spans_add(id_span_list_t *self, arena_t *arena, id_span_t span);
bool id_spans_include(id_span_list_t self, slice_t code);

#endif
