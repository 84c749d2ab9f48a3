#include <utf8proc.h>

#include "proto/model/links/code.h"
#include "proto/model/url/percent.h"
#include "support/table_rows.h"

static void expect_reachable(arena_t *arena, slice_t code) {
    slice_t requested;
    if (!code_is_storable(code) ||
        !code_from_request(arena, percent_encode(arena, code, "/"), &requested) ||
        !slice_equal(requested, code))
        fail_msg("%.*s cannot be stored or reached", SLICE_ARG(code));
}

static void expect_alias(slice_t typed, const char *expected) {
    slice_t code;
    problem_t problem;
    if (code_from_alias(unit_arena(), typed, &code, &problem) != ST_OK)
        fail_msg("%.*s: %s", SLICE_ARG(typed), problem.detail);
    assert_slice_equal(code, expected);
    assert_int_equal(code_is_storable(typed), slice_equal(typed, code));
    expect_reachable(unit_arena(), code);
}

static void expect_refused(slice_t typed, status_t expected, const char *cause) {
    slice_t code;
    problem_t problem;
    status_t status = code_from_alias(unit_arena(), typed, &code, &problem);
    expect_refusal(typed, status, expected, &problem, cause);
    assert_false(code_is_storable(typed));
}

static void aliases_of_any_script_and_emoji_are_kept_as_typed(void **state) {
    (void)state;
    static const char *const aliases[] = {
        "SpringSale",
        "a",
        "2030/report",
        "v1.2",
        "a-b_c~d",
        ".hidden",
        "a./.../b",
        "東京",
        "二〇三〇",
        "서울",
        "café",
        "हिन्दी",
        "น้ำ",
        "שלום",
        "٢٠٣٠",
        "می\u200cروم",
        "ශ්\u200dරී",
        "🎉",
        "sale🎉2030",
        "❤\ufe0f",
        "👍🏽",
        "🇯🇵",
        "👩🏽\u200d💻",
        "👨\u200d👩\u200d👧",
        "🏳\ufe0f\u200d🌈",
        "1\ufe0f\u20e3",
        "#\ufe0f\u20e3",
        "\U0001fae9",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        expect_alias(slice_of(aliases[i]), aliases[i]);
}

static void aliases_are_composed_and_then_counted(void **state) {
    (void)state;
    expect_alias(SLICE("cafe\u0301"), "caf\u00e9");
    expect_alias(repeated("", "e\u0301", 64), repeated("", "\u00e9", 64).ptr);
    expect_alias(repeated("", "\u1112\u1161\u11ab", 64), repeated("", "\ud55c", 64).ptr);
    expect_alias(repeated("", "🎉", 64), repeated("", "🎉", 64).ptr);
    expect_refused(repeated("", "e\u0301", 65), ST_INVALID_ALIAS, "64");
    expect_refused(repeated("", "a", 65), ST_INVALID_ALIAS, "64");
    expect_refused(repeated("a", "\u0301", 100000), ST_INVALID_ALIAS, "64");
}

static void a_refused_alias_names_its_cause(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"", "1 to 64"},
        {"x?y=1", "'?'"},
        {"x y", "space"},
        {"x#y", "'#'"},
        {"%2e", "'%'"},
        {"a\\b", "'\\'"},
        {"menu!", "'!'"},
        {"..", "segment"},
        {"a/../b", "segment"},
        {"./a", "segment"},
        {"menu.", "end in"},
        {"/a", "between"},
        {"a/", "between"},
        {"a//b", "between"},
        {"caf\xe9", "UTF-8"},
        {"a\n", "U+000A"},
        {"a\u00a0b", "U+00A0"},
        {"a\u00adb", "U+00AD"},
        {"a\u200bb", "U+200B"},
        {"a\u200db", "U+200D"},
        {"a\u200cb", "U+200C"},
        {"a\xe2\x80\x8f", "U+200F"},
        {"a\u202eb\u202c", "U+202E"},
        {"a\u034f", "U+034F"},
        {"a\ufe0f", "U+FE0F"},
        {"1\ufe0f", "U+FE0F"},
        {"a\u20e3", "U+20E3"},
        {"\u3164", "U+3164"},
        {"\u2800", "U+2800"},
        {"\u0301a", "U+0301"},
        {"a/\u0301", "U+0301"},
        {"🎉\u200d", "U+200D"},
        {"❤\ufe0f\ufe0f", "U+FE0F"},
        {"🎉\U000e0067", "U+E0067"},
        {"🏴\U000e0067\U000e0062\U000e0073", "U+E0067"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_refused(slice_of(rows[i].input), ST_INVALID_ALIAS, rows[i].expected);
    expect_refused(SLICE("a\0b"), ST_INVALID_ALIAS, "U+0000");
}

static void the_services_own_first_segments_are_reserved(void **state) {
    (void)state;
    static const char *const reserved[] = {
        "api",           "API/x",           "-",           "-/x",         "robots.txt",
        "Healthz",       "readyz",          "metrics/a/b", "favicon.ico", "yourls-api.php",
        ".well-known/x", ".well-\u212anown"};
    static const char *const free_to_use[] = {"apis",   "x/api", "-x",   "--",
                                              "robots", "app",   "admin"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        expect_refused(slice_of(reserved[i]), ST_RESERVED_ALIAS, "reserved");
    for (size_t i = 0; i < COUNT_OF(free_to_use); i++)
        expect_alias(slice_of(free_to_use[i]), free_to_use[i]);
}

/* Every character, alone and after a letter that it might compose with. */
static void every_accepted_alias_is_reachable(void **state) {
    (void)state;
    static const char *const prefixes[] = {"", "a", "\uac00"};
    arena_t arena = {0};
    size_t accepted = 0;
    for (int32_t point = 0; point <= 0x10ffff; point++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            char typed[8];
            char *end = slice_copy_to(typed, slice_of(prefixes[i]));
            end += utf8proc_encode_char(point, (utf8proc_uint8_t *)end);
            slice_t code;
            problem_t problem;
            if (code_from_alias(&arena, slice_at(typed, (size_t)(end - typed)), &code, &problem) ==
                ST_OK) {
                expect_reachable(&arena, code);
                accepted++;
            }
            arena_reset(&arena);
        }
    arena_free(&arena);
    assert_in_range(accepted, 300000, 600000);
}

static void a_request_is_decoded_composed_and_stripped(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"menu/", "menu"},
        {"menu.", "menu"},
        {"menu),", "menu"},
        {"menu/.,;:!)]", "menu"},
        {"menu%29%CD%BE", "menu"},
        {"v1.2", "v1.2"},
        {"SpringSale", "SpringSale"},
        {"2030%2Freport", "2030/report"},
        {"%e6%9d%b1%E4%BA%AC", "東京"},
        {"東京", "東京"},
        {"cafe%CC%81", "caf\u00e9"},
        {"%2541", "%41"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        slice_t code;
        assert_true(code_from_request(unit_arena(), slice_of(rows[i].input), &code));
        assert_slice_equal(code, rows[i].expected);
    }
}

static void a_request_that_no_code_can_match_is_told_apart(void **state) {
    (void)state;
    static const char *const paths[] = {"",     "/",       "...",  "a%00",  "a%0Ab",
                                        "a%7F", "a%C2%85", "a%FF", "%C0%AF"};
    slice_t code;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_false(code_from_request(unit_arena(), slice_of(paths[i]), &code));
    assert_false(code_from_request(unit_arena(), repeated("", "a", 65), &code));
    assert_false(code_from_request(unit_arena(), repeated("", "%C3%A9", 65), &code));
    assert_false(code_from_request(unit_arena(), repeated("a", "%CC%81", 100000), &code));
}

static void a_plain_request_allocates_nothing(void **state) {
    (void)state;
    arena_t arena = {0};
    slice_t code;
    assert_true(code_from_request(&arena, SLICE("Spring/Sale)."), &code));
    assert_null(arena.newest);
}

static void folding_touches_only_ascii(void **state) {
    (void)state;
    assert_slice_equal(code_fold(unit_arena(), SLICE("SpringSale/É")), "springsale/É");
}

/* Stored keys begin with these. The values are from Python's xxhash. */
static void slots_never_change(void **state) {
    (void)state;
    assert_int_equal(code_slot(slice_of(NULL), SLICE("menu")), 763);
    assert_int_equal(code_slot(SLICE(""), SLICE("SpringSale")), 515);
    assert_int_equal(code_slot(SLICE(""), SLICE("SPRINGSALE")), 515);
    assert_int_equal(code_slot(SLICE(""), SLICE("東京")), 402);
    assert_int_equal(code_slot(SLICE(""), SLICE("2030/report")), 450);
    assert_int_equal(code_slot(SLICE("go.example"), SLICE("menu")), 667);
    assert_int_equal(code_slot(SLICE("go.example"), repeated("", "A", 5000)), 325);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aliases_of_any_script_and_emoji_are_kept_as_typed),
        cmocka_unit_test(aliases_are_composed_and_then_counted),
        cmocka_unit_test(a_refused_alias_names_its_cause),
        cmocka_unit_test(the_services_own_first_segments_are_reserved),
        cmocka_unit_test(every_accepted_alias_is_reachable),
        cmocka_unit_test(a_request_is_decoded_composed_and_stripped),
        cmocka_unit_test(a_request_that_no_code_can_match_is_told_apart),
        cmocka_unit_test(a_plain_request_allocates_nothing),
        cmocka_unit_test(folding_touches_only_ascii),
        cmocka_unit_test(slots_never_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
