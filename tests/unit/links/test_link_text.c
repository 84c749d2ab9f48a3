#include "proto/base/memory.h"
#include "proto/model/links/link_text.h"
#include "support/unit.h"

static link_text_t parse(const char *text) {
    return link_text_parse(unit_arena(), slice_of(text));
}

static void a_short_url_is_read_in_every_spelling(void **state) {
    (void)state;
    const char *const rows[][3] = {
        {"https://sho.rt/aB3", "sho.rt", "aB3"},
        {" HTTP://Sho.RT.:8080/aB3/?utm=a/b#top\n", "sho.rt", "aB3"},
        {"<https://sho.rt/aB3+>.", "sho.rt", "aB3"},
        {"„https://sho.rt/aB3“,", "sho.rt", "aB3"},
        {"\u00A0`sho.rt/café`\u200B", "sho.rt", "café"},
        {"//sho.rt/aB3+?x=%FF", "sho.rt", "aB3"},
        {"localhost:8080/v1.2/caf%C3%A9", "localhost", "v1.2/café"},
        {"https%3A%2F%2Fsho.rt%2Fcafe%CC%81", "sho.rt", "café"},
        {"Bücher.example/東京", "xn--bcher-kva.example", "東京"},
        {"http://[::1]:8080/a", "[::1]", "a"},
        {"127.0.0.1/a", "127.0.0.1", "a"},
        {"sho.rt/#\uFE0F\u20E3#top", "sho.rt", "#\uFE0F\u20E3"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_slice_equal(parse(rows[i][0]).host, rows[i][1]);
        assert_slice_equal(parse(rows[i][0]).host_code, rows[i][2]);
    }
}

static void without_a_scheme_the_whole_text_may_be_a_code(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"aB3", "aB3"},         {"/aB3+", "aB3"},
        {"caf%C3%A9/", "café"}, {"go.example/sale", "go.example/sale"},
        {".hidden", ".hidden"}, {"https://sho.rt/a", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_slice_equal(parse(rows[i][0]).bare_code, rows[i][1]);
}

static void some_texts_name_no_link(void **state) {
    (void)state;
    const char *const texts[] = {"",
                                 " /+",
                                 "https://",
                                 "https://sho.rt/?a",
                                 "https://\xff/a",
                                 "a%00b",
                                 "https://user@sho.rt/a",
                                 "https://sho.rt/a%1Bb"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(parse(texts[i]).host.len + parse(texts[i]).bare_code.len, 0);
}

static void only_a_valid_alias_is_shown_decoded(void **state) {
    (void)state;
    assert_slice_equal(short_url_readable(unit_arena(), SLICE("http://a.example:81/x/caf%C3%A9")),
                       "http://a.example:81/x/café");
    const char *const kept[] = {
        "https://sho.rt/a%E2%80%AEb", "https://sho.rt/a%1B", "https://sho.rt/a%20b",
        "https://sho.rt/%FF",         "caf%C3%A9",           ""};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_slice_equal(short_url_readable(unit_arena(), slice_of(kept[i])), kept[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_url_is_read_in_every_spelling),
        cmocka_unit_test(without_a_scheme_the_whole_text_may_be_a_code),
        cmocka_unit_test(some_texts_name_no_link),
        cmocka_unit_test(only_a_valid_alias_is_shown_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
