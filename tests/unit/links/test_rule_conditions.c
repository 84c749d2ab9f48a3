#include "proto/model/links/condition.h"
#include "proto/model/values/country.h"
#include "support/table_rows.h"

#define IPHONE "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Mobile"
#define ANDROID_TABLET                                                                             \
    "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Chrome/120.0 Safari/537.36"
#define WINDOWS "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:121.0) Gecko/20100101 Firefox/121.0"
#define MAY_FIRST_MS INT64_C(1935360000000) /* 2031-05-01T00:00:00Z */
#define HOUR_MS INT64_C(3600000)

typedef struct {
    const char *kind;
    const char *value;
    const char *expected; /* the stored value, or a word of the refusal */
} condition_row_t;

static condition_t normal(const char *kind, const char *value) {
    condition_t condition = {slice_of(kind), slice_of(value)};
    problem_t problem;
    if (condition_normalise(unit_arena(), &condition, &problem) != ST_OK)
        fail_msg("%s %s: %s", kind, value, problem.detail);
    return condition;
}

static void expect_refused(slice_t kind, slice_t value, const char *field, const char *cause) {
    condition_t condition = {kind, value};
    problem_t problem;
    status_t status = condition_normalise(unit_arena(), &condition, &problem);
    expect_refusal(value, status, ST_INVALID_FIELD, &problem, cause);
    assert_string_equal(problem.field, field);
}

static bool matches(const char *kind, const char *value, visitor_t visitor) {
    condition_t condition = normal(kind, value);
    return condition_matches(&condition, traits_new(unit_arena(), &visitor), 0);
}

static void values_have_one_stored_form(void **state) {
    (void)state;
    const condition_row_t rows[] = {
        {" Country ", " de\n", "DE"},
        {"device", "Mobile", "mobile"},
        {"os", "iOS", "ios"},
        {"os", "macOS", "macos"},
        {"language", "DE", "de"},
        {"language", "PT_br", "pt-BR"},
        {"language", "zh-hant-tw", "zh-Hant-TW"},
        {"language", "es-419", "es-419"},
        {"language", "de-ch-1996", "de-CH-1996"},
        {"referrer_host", "News.Example.com.", "news.example.com"},
        {"referrer_host", "bücher.example", "xn--bcher-kva.example"},
        {"query", "? ?Src=A+b%26c", "Src=A+b%26c"},
        {"query", "é=", "é="},
        {"time", "2031-05-01T12:00:00.5+02:00/", "2031-05-01T10:00:00Z/"},
        {"time", "/1935360000", "/2031-05-01T00:00:00Z"},
        {"time", "2031-5-1 / 2031-05-01", "2031-05-01/2031-05-01"},
        {"time", "0/9999-12-31", "1970-01-01T00:00:00Z/9999-12-31"},
        {"split", "030 %", "30"},
        {"split", "100.000", "100"},
        {"split", "33.30", "33.3"},
        {"split", ".05", "0.05"},
        {"split", "0", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_slice_equal(normal(rows[i].kind, rows[i].value).match_value, rows[i].expected);
        assert_slice_equal(normal(rows[i].kind, rows[i].expected).match_value, rows[i].expected);
    }
    assert_slice_equal(normal(" Country ", "DE").match_kind, "country");
}

static void a_value_that_could_not_match_is_refused_with_a_remedy(void **state) {
    (void)state;
    const condition_row_t rows[] = {
        {"country", "Germany", "two-letter"},
        {"country", "", "two-letter"},
        {"country", "XX", "two-letter"},
        {"country", "uk", "GB"},
        {"device", "unknown", "mobile, tablet or desktop"},
        {"os", "unknown", "ios, android"},
        {"language", "german", "pt-BR"},
        {"language", "de,en", "one tag"},
        {"language", "de-", "one tag"},
        {"language", "*", "one tag"},
        {"language", "", "one tag"},
        {"referrer_host", "https://example.com/", "without a scheme"},
        {"referrer_host", "*.example.com", "subdomains"},
        {"referrer_host", "example.com:8080", "port"},
        {"referrer_host", "", "example.com"},
        {"query", "=x", "key=value"},
        {"query", "?", "key=value"},
        {"query", "a=1&b=2", "\"and\""},
        {"query", "a=\x1b[0m", "control"},
        {"query", "a=\xff", "UTF-8"},
        {"time", "2031-05-01", "FROM/UNTIL"},
        {"time", " / ", "FROM/UNTIL"},
        {"time", "2031/05/01", "one slash"},
        {"time", "2031-02-30/", "does not exist"},
        {"time", "/soon", "known form"},
        {"time", "2031-05-02/2031-05-01", "earlier time first"},
        {"time", "2031-05-01T10:00:00.1Z/2031-05-01T10:00:00.9Z", "earlier time first"},
        {"split", "100.01", "0 to 100"},
        {"split", "-5", "0 to 100"},
        {"split", "0.001", "two decimals"},
        {"split", "1e1", "0 to 100"},
        {"split", ".", "0 to 100"},
        {"split", "184467440737095517", "0 to 100"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_refused(slice_of(rows[i].kind), slice_of(rows[i].value), "match_value",
                       rows[i].expected);
    expect_refused(SLICE("browser"), SLICE("x"), "match_kind", "referrer_host, query");
    expect_refused((slice_t){0}, (slice_t){0}, "match_kind", "country");
    expect_refused(SLICE("query"), repeated("", "a", 513), "match_value", "512");
    assert_int_equal(normal("query", repeated("", "a", 512).ptr).match_value.len, 512);
}

static void only_a_real_code_is_a_country(void **state) {
    (void)state;
    const row_t rows[] = {{"DE", "DE"}, {" fr ", "FR"}, {"XX", ""}, {"zz", ""},    {"T1", ""},
                          {"DEU", ""},  {"é", ""},      {"", ""},   {"DE, FR", ""}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_slice_equal(country_parse(unit_arena(), slice_of(rows[i].input)), rows[i].expected);
    assert_true(matches("country", "de", (visitor_t){.country = SLICE("DE")}));
    assert_false(matches("country", "de", (visitor_t){.country = SLICE("AT")}));
    assert_false(matches("country", "de", (visitor_t){0}));
}

static void device_and_os_come_from_the_user_agent(void **state) {
    (void)state;
    const struct {
        const char *agent, *device, *os;
    } rows[] = {{IPHONE, "mobile", "ios"},
                {ANDROID_TABLET, "tablet", "android"},
                {WINDOWS, "desktop", "windows"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (size_t j = 0; j < COUNT_OF(rows); j++) {
            visitor_t visitor = {.user_agent = slice_of(rows[j].agent)};
            assert_int_equal(matches("device", rows[i].device, visitor), i == j);
            assert_int_equal(matches("os", rows[i].os, visitor), i == j);
        }
        assert_false(matches("device", rows[i].device, (visitor_t){0}));
        assert_false(matches("os", rows[i].os, (visitor_t){0}));
    }
}

static bool speaks(const char *language, const char *header) {
    return matches("language", language, (visitor_t){.accept_language = slice_of(header)});
}

static void only_the_most_preferred_language_counts(void **state) {
    (void)state;
    const char *german[] = {
        "de-AT,de;q=0.9,en;q=0.5",
        "en;q=0.5, DE ; Q=0.501",
        "de,en",
        "de;q=0.8,en;q=0.8",
        "en;q=0.999,de;q=1.000",
        "en;q=0,de;q=0.001",
        "*,de;q=0.5,en;q=0.4",
        ",,de_DE",
        "en;q=2,de;q=0.1",
        "en;q=x,de;q=0.1",
    };
    for (size_t i = 0; i < COUNT_OF(german); i++)
        if (!speaks("de", german[i]) || speaks("en", german[i]))
            fail_msg("%s", german[i]);
    const char *not_german[] = {"", "*", "de;q=0", "de;q=0.000", "den", "d", ";", "fr,de"};
    for (size_t i = 0; i < COUNT_OF(not_german); i++)
        assert_false(speaks("de", not_german[i]));
}

static void a_regional_language_matches_only_its_region(void **state) {
    (void)state;
    assert_true(speaks("pt-BR", "pt-br,pt;q=0.9"));
    assert_false(speaks("pt-BR", "pt"));
    assert_false(speaks("pt-BR", "pt-PT,pt-BR;q=0.9"));
}

static bool comes_from(const char *host, slice_t header) {
    return matches("referrer_host", host, (visitor_t){.referrer = header});
}

static void a_referrer_matches_with_its_subdomains(void **state) {
    (void)state;
    assert_true(comes_from("example.com", SLICE("https://example.com")));
    assert_true(comes_from("example.com", SLICE("http://a.b.Example.COM.:8080/x")));
    assert_true(comes_from("example.com", repeated("https://example.com/", "a", 3000)));
    assert_true(comes_from("com.example.mail", SLICE("android-app://com.example.mail/")));
    assert_false(comes_from("example.com", SLICE("https://notexample.com/")));
    assert_false(comes_from("example.com", SLICE("https://example.com.other.test/example.com")));
    assert_false(comes_from("example.com", SLICE("https://example.com@other.test/")));
    assert_false(comes_from("www.example.com", SLICE("https://example.com/")));
    assert_false(comes_from("example.com", (slice_t){0}));
}

static bool asks(const char *parameter, const char *query) {
    return matches("query", parameter, (visitor_t){.query = slice_of(query)});
}

static void parameters_are_compared_once_decoded(void **state) {
    (void)state;
    assert_true(asks("src", "a=1&src"));
    assert_true(asks("src", "%73rc=mail"));
    assert_true(asks("src=mail", "src=web&src=mail"));
    assert_true(asks("q=red fox", "q=red+fox"));
    assert_true(asks("q=red+fox", "q=red%20fox"));
    assert_true(asks("q=é=a%26b", "q=%C3%A9%3Da%26b"));
    assert_true(asks("src=", "src"));
    assert_false(asks("src=", "src=mail"));
    assert_false(asks("src", "srcs=1&a=src&b=%26src&SRC"));
    assert_false(asks("src=mail", "src=mails&src=Mail&src%3Dmail"));
    assert_false(asks("src", ""));
}

static bool is_during(const char *period, int64_t after_may_first_ms) {
    return matches("time", period, (visitor_t){.now_ms = MAY_FIRST_MS + after_may_first_ms});
}

static void a_period_includes_its_start_but_not_its_end(void **state) {
    (void)state;
    const char *period = "2031-05-01T12:00:00+02:00/2031-05-01 11:00";
    assert_false(is_during(period, 10 * HOUR_MS - 1));
    assert_true(is_during(period, 10 * HOUR_MS));
    assert_true(is_during(period, 11 * HOUR_MS - 1));
    assert_false(is_during(period, 11 * HOUR_MS));
}

static void a_bare_date_is_the_whole_day_and_a_side_may_be_open(void **state) {
    (void)state;
    assert_false(is_during("2031-05-01/", -1));
    assert_true(is_during("2031-05-01/", 0));
    assert_true(is_during("2031-05-01/", MAY_FIRST_MS));
    assert_true(is_during("/2031-05-01", -MAY_FIRST_MS));
    assert_true(is_during("/2031-05-01", 24 * HOUR_MS - 1));
    assert_false(is_during("/2031-05-01", 24 * HOUR_MS));
}

static void a_stored_condition_that_is_not_understood_matches_nobody(void **state) {
    (void)state;
    const condition_t conditions[] = {
        {SLICE("weather"), SLICE("rain")},
        {SLICE("time"), SLICE("soon/")},
        {SLICE("split"), SLICE("half")},
        {SLICE("country"), {0}},
        {SLICE("language"), {0}},
        {SLICE("referrer_host"), {0}},
        {SLICE("query"), {0}},
    };
    visitor_t visitor = {.query = SLICE("&")};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        assert_false(condition_matches(&conditions[i], traits_new(unit_arena(), &visitor), 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_have_one_stored_form),
        cmocka_unit_test(a_value_that_could_not_match_is_refused_with_a_remedy),
        cmocka_unit_test(only_a_real_code_is_a_country),
        cmocka_unit_test(device_and_os_come_from_the_user_agent),
        cmocka_unit_test(only_the_most_preferred_language_counts),
        cmocka_unit_test(a_regional_language_matches_only_its_region),
        cmocka_unit_test(a_referrer_matches_with_its_subdomains),
        cmocka_unit_test(parameters_are_compared_once_decoded),
        cmocka_unit_test(a_period_includes_its_start_but_not_its_end),
        cmocka_unit_test(a_bare_date_is_the_whole_day_and_a_side_may_be_open),
        cmocka_unit_test(a_stored_condition_that_is_not_understood_matches_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
