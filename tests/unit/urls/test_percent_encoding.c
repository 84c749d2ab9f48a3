#include "proto/model/url/percent.h"
#include "support/unit.h"

static void decoding_happens_once_and_keeps_a_stray_percent(void **state) {
    (void)state;
    assert_slice_equal(percent_decode(unit_arena(), SLICE("a%20b%2fc%2F%C3%A9+")), "a b/c/é+");
    assert_slice_equal(percent_decode(unit_arena(), SLICE("%2541")), "%41");
    assert_slice_equal(percent_decode(unit_arena(), SLICE("%%41%zz%4")), "%A%zz%4");
    assert_slice_equal(percent_decode(unit_arena(), slice_at("%41", 2)), "%4");
}

static void plain_text_is_not_copied(void **state) {
    (void)state;
    slice_t plain = SLICE("a+b");
    assert_ptr_equal(percent_decode(unit_arena(), plain).ptr, plain.ptr);
}

static void a_form_reads_plus_as_space(void **state) {
    (void)state;
    assert_slice_equal(percent_decode_form(unit_arena(), SLICE("red+fox")), "red fox");
    assert_slice_equal(percent_decode_form(unit_arena(), SLICE("c%2B%2B+x")), "c++ x");
}

static void encoding_keeps_only_what_it_is_told_to(void **state) {
    (void)state;
    assert_slice_equal(percent_encode(unit_arena(), SLICE("aZ9-._~/é %"), ""),
                       "aZ9-._~%2F%C3%A9%20%25");
    assert_slice_equal(percent_encode(unit_arena(), SLICE("a/b?\0"), "/"), "a/b%3F%00");
}

static void every_byte_survives_a_round_trip(void **state) {
    (void)state;
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    slice_t all = slice_at(bytes, sizeof bytes);
    slice_t encoded = percent_encode(unit_arena(), all, "");
    assert_true(slice_equal(percent_decode(unit_arena(), encoded), all));
    assert_true(slice_equal(percent_decode_form(unit_arena(), encoded), all));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoding_happens_once_and_keeps_a_stray_percent),
        cmocka_unit_test(plain_text_is_not_copied),
        cmocka_unit_test(a_form_reads_plus_as_space),
        cmocka_unit_test(encoding_keeps_only_what_it_is_told_to),
        cmocka_unit_test(every_byte_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
