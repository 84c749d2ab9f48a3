/* Codes: the rules for aliases, the form in which a visitor's request is looked up, and slots. */
#ifndef PROTO_MODEL_LINKS_CODE_H
#define PROTO_MODEL_LINKS_CODE_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

enum { CODE_MAX_CHARACTERS = 64, CODE_MAX_BYTES = 4 * CODE_MAX_CHARACTERS, SLOT_COUNT = 1024 };

/* Gives a typed alias in NFC, or ST_INVALID_ALIAS or ST_RESERVED_ALIAS with the cause. */
status_t code_from_alias(arena_t *arena, slice_t typed, slice_t *code, problem_t *problem);

/* Whether code_from_alias would give these very bytes. Shards ask this of every new code. */
bool code_is_storable(slice_t code);

/* Whether the first segment is one of the service's own paths, in any ASCII case. */
bool code_is_reserved(slice_t code);

/* The code that a raw request path (without its leading "/") asks for: percent-decoded, in NFC and
 * without trailing punctuation. False when no stored code can match. Plain ASCII costs no copy. */
bool code_from_request(arena_t *arena, slice_t raw, slice_t *code);

/* The ASCII lower case of a code, which every spelling of an alias shares. May be `code` itself. */
slice_t code_fold(arena_t *arena, slice_t code);

/* XXH3_64(domain "/" ascii_lowercase(code)) mod SLOT_COUNT. The default domain is empty. */
unsigned code_slot(slice_t domain, slice_t code);

#endif
