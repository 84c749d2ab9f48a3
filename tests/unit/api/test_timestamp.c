#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "proto/model/values/timestamp.h"
#include "support/table_rows.h"

#define TEN_O_CLOCK INT64_C(1935396000000) /* 2031-05-01T10:00:00Z */

static int64_t parsed(const char *text, bare_date_t bare_date) {
    int64_t time_ms = 0;
    problem_t problem;
    if (timestamp_parse(slice_of(text), bare_date, &time_ms, &problem) != ST_OK)
        fail_msg("%s: %s", text, problem.detail);
    return time_ms;
}

static int64_t from_number(double number) {
    int64_t time_ms;
    problem_t problem;
    assert_int_equal(timestamp_from_number(number, &time_ms, &problem), ST_OK);
    return time_ms;
}

static void use_zone(const char *zone) {
    assert_int_equal(setenv("TZ", zone, 1), 0);
    tzset();
}

static void every_form_gives_the_same_moment_in_any_server_zone(void **state) {
    (void)state;
    static const char *const zones[] = {"UTC0", "JST-9", "EST5EDT,M3.2.0,M11.1.0"};
    static const char *const forms[] = {"2031-05-01T10:00:00Z",
                                        "2031-05-01T12:00:00+02:00",
                                        "2031-05-01T12:00:00+0200",
                                        "2031-05-01 12:00:00+02",
                                        "2031-05-01 12:00:00 +0200",
                                        "2031-04-30T23:30:00-10:30",
                                        "2031-05-01t10:00:00z",
                                        "2031-05-01 10:00:00 UTC",
                                        "2031-05-01T10:00:00",
                                        "2031-05-01T10:00",
                                        "2031/5/1 10:00",
                                        "2031-05-01T10:00:00.000000000Z",
                                        "2031-05-01T09:59:60Z",
                                        " 1935396000\n",
                                        "1935396000000"};
    for (size_t zone = 0; zone < COUNT_OF(zones); zone++) {
        use_zone(zones[zone]);
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            assert_int_equal(parsed(forms[i], DATE_MEANS_END), TEN_O_CLOCK);
        assert_slice_equal(timestamp_format(unit_arena(), TEN_O_CLOCK + 999), forms[0]);
    }
}

static void fractions_are_kept_to_the_millisecond(void **state) {
    (void)state;
    assert_int_equal(parsed("2031-05-01T10:00:00.5Z", DATE_MEANS_END), TEN_O_CLOCK + 500);
    assert_int_equal(parsed("2031-05-01T12:00:00,0129+02:00", DATE_MEANS_END), TEN_O_CLOCK + 12);
    assert_int_equal(parsed("1935396000.25", DATE_MEANS_END), TEN_O_CLOCK + 250);
}

static void a_bare_date_means_the_start_or_the_end_of_its_day(void **state) {
    (void)state;
    static const row_t ends[] = {
        {"2031-05-01", "2031-05-02T00:00:00Z"},
        {"2032-02-29", "2032-03-01T00:00:00Z"},
        {"2031-12-31", "2032-01-01T00:00:00Z"},
        {"9999-12-31", "9999-12-31T23:59:59Z"},
    };
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        assert_slice_equal(timestamp_format(unit_arena(), parsed(ends[i].input, DATE_MEANS_END)),
                           ends[i].expected);
    assert_int_equal(parsed("2031-05-01", DATE_MEANS_START),
                     parsed("2031-05-01T00:00Z", DATE_MEANS_END));
}

static void a_refused_time_names_its_cause(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"", "Write 2031-05-01T12:00:00Z"},
        {"soon", "Write 2031-05-01T12:00:00Z"},
        {"05/06/2031", "ambiguous"},
        {"05/06/2031", "Write 2031-05-01T12:00:00Z"},
        {"5.6.31 12:00", "ambiguous"},
        {"20310501", "ambiguous"},
        {"20310501120000", "ambiguous"},
        {"2031-02-30T00:00:00Z", "2031-02-30 does not exist"},
        {"2100-02-29", "does not exist"},
        {"2031-13-01", "does not exist"},
        {"2031-05-00", "does not exist"},
        {"2031-05-01T24:00:00Z", "time of day"},
        {"2031-05-01T10:60:00Z", "time of day"},
        {"2031-05-01T10:00:00+24:00", "offset"},
        {"2031-05-01T10:00:00 CET", "known form"},
        {"2031-05-01 10:00 PM", "known form"},
        {"2031-05-01T12:00:00 02:00", "known form"},
        {"2031-05-01T10:00:00.Z", "known form"},
        {"2031-05-01T10:00:00+02:00x", "known form"},
        {"2031-05-01T", "known form"},
        {"-5", "known form"},
        {"1969-12-31T23:59:59Z", "1970 to 9999"},
        {"0000-01-01", "1970 to 9999"},
        {"9999-12-31T23:59:59-01:00", "1970 to 9999"},
        {"1935396000000000", "1970 to 9999"},
        {"99999999999999999999999", "1970 to 9999"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int64_t time_ms;
        problem_t problem;
        slice_t text = slice_of(rows[i].input);
        status_t status = timestamp_parse(text, DATE_MEANS_END, &time_ms, &problem);
        expect_refusal(text, status, ST_INVALID_TIME, &problem, rows[i].expected);
    }
}

static void a_number_is_seconds_unless_too_large(void **state) {
    (void)state;
    assert_int_equal(from_number(1935396000), TEN_O_CLOCK);
    assert_int_equal(from_number(1935396000.123), TEN_O_CLOCK + 123);
    assert_int_equal(from_number(1935396000123), TEN_O_CLOCK + 123);
    assert_int_equal(from_number(253402300799), 253402300799000);
    assert_int_equal(from_number(253402300800), 253402300800);
    const double refused[] = {-1, 253402300800000, 1e300, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        int64_t time_ms;
        problem_t problem;
        assert_int_equal(timestamp_from_number(refused[i], &time_ms, &problem), ST_INVALID_TIME);
    }
}

static void the_calendar_agrees_with_the_c_library(void **state) {
    (void)state;
    use_zone("UTC0");
    arena_t arena = {0};
    for (time_t second = 0; second < 253402300800; second += 13 * 86400 + 3661) {
        struct tm parts;
        char expected[32];
        assert_int_equal(strftime(expected, sizeof expected, "%FT%TZ", gmtime_r(&second, &parts)),
                         20);
        assert_true(slice_is(timestamp_format(&arena, second * 1000), expected));
        assert_true(
            slice_equal(timestamp_format_day(&arena, second * 1000), slice_at(expected, 10)));
        assert_int_equal(parsed(expected, DATE_MEANS_START), second * 1000);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void a_time_out_of_range_is_written_as_the_nearest(void **state) {
    (void)state;
    assert_slice_equal(timestamp_format(unit_arena(), INT64_MIN), "1970-01-01T00:00:00Z");
    assert_slice_equal(timestamp_format_day(unit_arena(), INT64_MAX), "9999-12-31");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_moment_in_any_server_zone),
        cmocka_unit_test(fractions_are_kept_to_the_millisecond),
        cmocka_unit_test(a_bare_date_means_the_start_or_the_end_of_its_day),
        cmocka_unit_test(a_refused_time_names_its_cause),
        cmocka_unit_test(a_number_is_seconds_unless_too_large),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(a_time_out_of_range_is_written_as_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
