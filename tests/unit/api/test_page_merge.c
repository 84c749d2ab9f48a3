#include "support/unit.h"

#include "proto/model/values/page.h"

/* Each letter is a row's sort key. */
static page_t part_of(const char *keys, const char *stopped_at) {
    page_t part = {.stopped_at = slice_of(stopped_at)};
    for (const char *key = keys; *key; key++)
        LIST_ADD(unit_arena(), part.rows) = (page_row_t){.sort_key = slice_at(key, 1)};
    return part;
}

static void assert_merged(page_t first, page_t second, size_t limit, const char *keys,
                          const char *stopped_at) {
    page_t merged = page_merge(unit_arena(), (page_t[]){first, second}, 2, limit);
    assert_int_equal(merged.rows.count, strlen(keys));
    for (size_t i = 0; i < merged.rows.count; i++)
        assert_int_equal(merged.rows.items[i].sort_key.ptr[0], keys[i]);
    assert_slice_equal(merged.stopped_at, stopped_at);
}

static void parts_that_are_complete_interleave(void **state) {
    (void)state;
    assert_merged(part_of("ade", ""), part_of("bc", ""), 5, "abcde", "");
    assert_merged(part_of("", ""), part_of("", ""), 5, "", "");
}

static void a_full_page_stops_at_its_last_row(void **state) {
    (void)state;
    assert_merged(part_of("ade", ""), part_of("bc", ""), 4, "abcd", "d");
    assert_merged(part_of("ae", "e"), part_of("bf", "f"), 2, "ab", "b");
}

static void nothing_is_taken_from_beyond_where_a_part_stopped(void **state) {
    (void)state;
    assert_merged(part_of("aez", ""), part_of("bc", "c"), 5, "abc", "c");
    assert_merged(part_of("ae", "m"), part_of("b", "d"), 5, "ab", "d");
    assert_merged(part_of("x", ""), part_of("", "d"), 5, "", "d");
}

static void newer_rows_sort_first_whatever_their_names(void **state) {
    (void)state;
    const int64_t time_us = INT64_C(1893456000000000);
    slice_t older = page_sort_key(unit_arena(), time_us - 1, SLICE("a"));
    slice_t newer = page_sort_key(unit_arena(), time_us, SLICE("y"));
    assert_true(slice_compare(newer, older) < 0);
    assert_true(slice_compare(newer, page_sort_key(unit_arena(), time_us, SLICE("z"))) < 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_that_are_complete_interleave),
        cmocka_unit_test(a_full_page_stops_at_its_last_row),
        cmocka_unit_test(nothing_is_taken_from_beyond_where_a_part_stopped),
        cmocka_unit_test(newer_rows_sort_first_whatever_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
