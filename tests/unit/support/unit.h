/* What every unit test includes: cmocka, and a few helpers. */
#ifndef TESTS_UNIT_SUPPORT_UNIT_H
#define TESTS_UNIT_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "proto/base/arena.h"
#include "proto/base/memory.h"
#include "proto/base/slice.h"

/* An arena that lasts as long as the test program. */
arena_t *unit_arena(void);

#define assert_slice_equal(slice, text)                                                            \
    assert_string_equal(arena_string(unit_arena(), (slice)), (text))

/* A new empty directory, removed when the program exits. */
const char *unit_directory(void);

/* The path of a file of outside test data, or NULL (after saying so) when it is absent; the test
 * then calls skip(). The data is looked for under $SHORTWIRE_CASES, else ../shared/cases. */
const char *unit_outside_data(const char *relative_path);

#endif
