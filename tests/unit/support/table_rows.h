/* What the table-driven tests share. */
#ifndef TESTS_UNIT_SUPPORT_TABLE_ROWS_H
#define TESTS_UNIT_SUPPORT_TABLE_ROWS_H

#include "proto/base/memory.h"
#include "proto/base/status.h"
#include "support/unit.h"

/* An input, and what it must give or a word that its refusal must contain. */
typedef struct {
    const char *input;
    const char *expected;
} row_t;

static inline void expect_refusal(slice_t input, status_t status, status_t expected,
                                  const problem_t *problem, const char *cause) {
    if (status != expected)
        fail_msg("\"%.*s\" gave %s", SLICE_ARG(input), status_code(status));
    if (!strstr(problem->detail, cause))
        fail_msg("\"%.*s\": \"%s\" lacks \"%s\"", SLICE_ARG(input), problem->detail, cause);
}

static inline slice_t repeated(const char *prefix, const char *piece, size_t count) {
    size_t len = strlen(prefix) + count * strlen(piece);
    char *text = arena_alloc(unit_arena(), len + 1);
    char *end = slice_copy_to(text, slice_of(prefix));
    while (count--)
        end = slice_copy_to(end, slice_of(piece));
    return slice_at(text, len);
}

#endif
