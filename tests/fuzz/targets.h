/* Every fuzz target. Each checks what its parser promises with INVARIANT, beside what the
 * sanitizers find. Seeds are in seeds/NAME.txt, one a line with backslash escapes. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "proto/codec/codec.h"

#define TARGETS(X)                                                                                 \
    X(url)                                                                                         \
    X(alias)                                                                                       \
    X(time)                                                                                        \
    X(http) X(headers) X(forms) X(feeds) X(pages) X(import) X(replay) X(wire) X(actors) X(records)

#define AS_DECLARATION(name) void fuzz_##name(arena_t *arena, slice_t input);
TARGETS(AS_DECLARATION)

/* Makes a value of any record type from some of the input, so that checks behind the codec are
 * reached. Most texts are ones that such checks accept. */
void *generate(arena_t *arena, const codec_type_t *type, slice_t *input);
uint8_t take_byte(slice_t *input);

#endif
