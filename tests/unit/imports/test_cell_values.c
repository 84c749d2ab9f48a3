#include "gateway/formats/reading/values/dates.h"
#include "gateway/formats/reading/values/formulas.h"
#include "gateway/formats/reading/values/values.h"
#include "support/unit.h"

static const char *date_of(const char *text, date_order_t order, bare_date_t bare_date) {
    int64_t time_ms;
    problem_t problem;
    if (date_parse(slice_of(text), order, bare_date, &time_ms, &problem) != ST_OK)
        return arena_string(unit_arena(), slice_of(problem.detail));
    return time_ms ? timestamp_format(unit_arena(), time_ms).ptr : "none";
}

static void reads_every_spelling_of_a_moment(void **state) {
    (void)state;
    const char *const spellings[] = {
        "2026-03-14T14:05:00.811Z",
        "2026-03-14 16:05:00+02:00",
        "2026/3/14 14:05",
        "2026.03.14 14:05 UTC",
        "2026-03-14 14:05:00 +0000 UTC",
        "3/14/2026 2:05 PM",
        "3/14/26, 2:05:00\xE2\x80\xAFpm",
        "14.03.2026 14:05",
        "14-Mar-26 14:05",
        "March 14th, 2026 at 2:05 PM",
        "Sat, 14 Mar 2026 09:05:00 -0500",
        "Sat Mar 14 2026 15:05:00 GMT+0100",
        "1773497100",
        "1773497100000",
        "46095.5868055556",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(date_of(spellings[i], ORDER_UNKNOWN, DATE_MEANS_START),
                            "2026-03-14T14:05:00Z");
    assert_string_equal(date_of("3/14/2026 12:05 AM", 0, DATE_MEANS_START), "2026-03-14T00:05:00Z");
    assert_string_equal(date_of("14 March 2026", 0, DATE_MEANS_END), "2026-03-15T00:00:00Z");
    assert_string_equal(date_of("Tues. 1st Sept 2026", 0, 0), "2026-09-01T00:00:00Z");
    assert_string_equal(date_of("13/5/69", 0, 0), "2069-05-13T00:00:00Z");
    assert_string_equal(date_of("46095", 0, DATE_MEANS_END), "2026-03-15T00:00:00Z");
    assert_string_equal(date_of("0000-00-00 00:00:00", 0, DATE_MEANS_START), "none");
}

static void never_guesses_a_date(void **state) {
    (void)state;
    assert_string_equal(date_of("05/06/2022", ORDER_DAY_FIRST, 0), "2022-06-05T00:00:00Z");
    assert_string_equal(date_of("05/06/2022", ORDER_MONTH_FIRST, 0), "2022-05-06T00:00:00Z");
    assert_string_equal(date_of("06/06/2022", ORDER_UNKNOWN, 0), "2022-06-06T00:00:00Z");
    assert_non_null(strstr(date_of("05/06/2022", ORDER_UNKNOWN, 0), "ambiguous"));
    assert_non_null(strstr(date_of("28/01/2022", ORDER_MONTH_FIRST, 0), "another order"));
    assert_non_null(strstr(date_of("2/30/2022", 0, 0), "does not exist"));
    const char *const unknown[] = {"soon",
                                   "2022",
                                   "20220506",
                                   "3/14/2026 14:05 PM",
                                   "14 Foo 2026",
                                   "-5",
                                   "3/14/2026 14:05 EST",
                                   "3/14",
                                   "1.2.3",
                                   "3/14/226",
                                   "2026/03/14 午後 2:05",
                                   "2026-03-14 PM 2:05"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_non_null(strstr(date_of(unknown[i], 0, 0), "known form"));
}

static void click_counts_are_read(void **state) {
    (void)state;
    const char *const same[] = {"120400",   "120,400",  "120.400",    "120 400",   "120'400",
                                "1,20,400", "120400.0", "120.400,00", "1.204E+05", "120\u00A0400"};
    uint64_t count;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(value_to_count(slice_of(same[i]), &count));
        assert_int_equal(count, 120400);
    }
    const char *const refused[] = {"1.5",  "1,20", "0.204", "1234,567", "-1",
                                   "1.2k", "NaN",  "1E-2",  "1,204.5",  "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(value_to_count(slice_of(refused[i]), &count));
    assert_true(value_to_count(SLICE("NULL"), &count) && count == 0);
}

static void lists_in_a_cell_are_read(void **state) {
    (void)state;
    const char *const same[] = {"a,\u00A0b c, a,", "[\"a\", {\"name\": \"b c\"}]"};
    text_list_t list;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(value_to_list(unit_arena(), slice_of(same[i]), ",", 20, &list));
        assert_int_equal(list.count, 2);
        assert_slice_equal(list.items[1], "b c");
    }
    assert_false(value_to_list(unit_arena(), SLICE("[\"a\", 7]"), ",", 20, &list));
}

static void splits_short_links(void **state) {
    (void)state;
    const char *const rows[][3] = {{"https://bit.ly/aB3", "bit.ly", "aB3"},
                                   {"bit.ly/2030/report/", "bit.ly", "2030/report"},
                                   {"localhost:8080/%E6%9D%B1", "localhost:8080", "東"},
                                   {"2030/report", "", "2030/report"},
                                   {"https://dub.sh", "dub.sh", ""}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        short_link_t link = short_link_split(unit_arena(), slice_of(rows[i][0]));
        assert_slice_equal(link.host, rows[i][1]);
        assert_slice_equal(link.code, rows[i][2]);
    }
    assert_slice_equal(short_link_of_code(unit_arena(), SLICE("v1.2/notes")).code, "v1.2/notes");
}

static void guards_formulas_reversibly(void **state) {
    (void)state;
    const char *const rows[][2] = {{"=1+1", "'=1+1"}, {" @x", "' @x"},  {"'-1", "''-1"},
                                   {"a;+b", "a;'+b"}, {"'tis", "'tis"}, {"a=b;c", "a=b;c"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_slice_equal(formula_guard(unit_arena(), slice_of(rows[i][0])), rows[i][1]);
        assert_slice_equal(formula_unguard(unit_arena(), slice_of(rows[i][1])), rows[i][0]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling_of_a_moment),
        cmocka_unit_test(never_guesses_a_date),
        cmocka_unit_test(click_counts_are_read),
        cmocka_unit_test(lists_in_a_cell_are_read),
        cmocka_unit_test(splits_short_links),
        cmocka_unit_test(guards_formulas_reversibly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
