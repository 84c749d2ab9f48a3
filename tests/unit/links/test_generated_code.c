#include <stdlib.h>

#include "proto/base/memory.h"
#include "proto/model/links/lost_codes.h"
#include "support/unit.h"

static const uint8_t key[GENERATED_CODE_KEY_BYTES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                      8, 9, 10, 11, 12, 13, 14, 15};

static slice_t code_of(uint64_t id, unsigned region) {
    return generated_code_of_id(unit_arena(), key, id, region);
}

static long region_of(slice_t code) {
    assert_int_equal(code.len, GENERATED_CODE_LENGTH);
    long sum = 0;
    for (size_t i = 0; i < code.len; i++) {
        assert_true(ascii_is_letter(code.ptr[i]) || ascii_is_digit(code.ptr[i]));
        sum += strtol((char[]){code.ptr[i], '\0'}, NULL, 36);
    }
    return sum % REGION_COUNT;
}

static int compare_codes(const void *a, const void *b) {
    return memcmp(a, b, GENERATED_CODE_LENGTH);
}

/* Stored links depend on these. */
static void codes_never_change(void **state) {
    (void)state;
    assert_slice_equal(code_of(0, 0), "zFazJrc");
    assert_slice_equal(code_of(1, 0), "OLNZ1t2");
    assert_slice_equal(code_of(1000000, 0), "Xs43pQG");
    assert_slice_equal(code_of(GENERATED_CODE_IDS - 1, 0), "ZLViYk3");
    assert_slice_equal(code_of(0, 1), "t9f2EQE");
    assert_slice_equal(code_of(0, 8), "AdEfNmA");
    assert_slice_equal(generated_code_of_hash(unit_arena(), 0, 0), "0000000");
    assert_slice_equal(generated_code_of_hash(unit_arena(), 0x0123456789abcdef, 0), "DVRKBzp");
    assert_slice_equal(generated_code_of_hash(unit_arena(), UINT64_MAX, 0), "16AHYFg");
}

/* Codes drawn at random would clash about six times in a run of this length. */
static void different_ids_give_different_codes(void **state) {
    (void)state;
    const size_t count = 2000000;
    char(*codes)[GENERATED_CODE_LENGTH] = memory_new(count * sizeof *codes);
    arena_t arena = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t id = i < count / 2 ? i : GENERATED_CODE_IDS - count + i;
        slice_copy_to(codes[i], generated_code_of_id(&arena, key, id, 0));
        arena_reset(&arena);
    }
    qsort(codes, count, sizeof *codes, compare_codes);
    size_t clashes = 0;
    for (size_t i = 1; i < count; i++)
        clashes += compare_codes(codes[i - 1], codes[i]) == 0;
    free(codes);
    arena_free(&arena);
    assert_int_equal(clashes, 0);
}

static void a_code_names_its_region(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 5000; i++) {
        for (unsigned region = 0; region < REGION_COUNT; region++)
            assert_int_equal(region_of(code_of(i, region)), region);
        assert_int_equal(region_of(generated_code_of_hash(unit_arena(), i * 0x9e3779b97f4a7c15, 0)),
                         0);
    }
}

/* By chance, about one character in 62 is the same. */
static void a_code_says_nothing_of_the_next_id_another_region_or_another_key(void **state) {
    (void)state;
    static const uint8_t other_key[GENERATED_CODE_KEY_BYTES] = {1};
    const size_t count = 6200;
    for (size_t place = 0; place < GENERATED_CODE_LENGTH; place++) {
        size_t same[3] = {0};
        for (uint64_t id = 0; id < count; id++) {
            char own = code_of(id, 0).ptr[place];
            same[0] += own == code_of(id + 1, 0).ptr[place];
            same[1] += own == code_of(id, 1).ptr[place];
            same[2] += own == generated_code_of_id(unit_arena(), other_key, id, 0).ptr[place];
        }
        for (size_t i = 0; i < COUNT_OF(same); i++)
            assert_in_range(same[i], 50, 170);
    }
}

static void a_span_includes_exactly_the_codes_of_its_ids(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 5000; i++) {
        uint64_t id = i * UINT64_C(0x9e3779b97f4a7c15) % GENERATED_CODE_IDS;
        unsigned region = i % REGION_COUNT;
        id_span_t span = {slice_at(key, sizeof key), region, id + 1};
        assert_true(id_spans_include((id_span_list_t){&span, 1}, code_of(id, region)));
        assert_false(
            id_spans_include((id_span_list_t){&span, 1}, code_of(id, (region + 1) % REGION_COUNT)));
        span.limit = id;
        assert_false(id_spans_include((id_span_list_t){&span, 1}, code_of(id, region)));
    }
    uint64_t id;
    assert_false(generated_code_to_id(SLICE("000000"), key, 0, &id));
    assert_false(generated_code_to_id(SLICE("000-000"), key, 0, &id));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_never_change),
        cmocka_unit_test(different_ids_give_different_codes),
        cmocka_unit_test(a_code_names_its_region),
        cmocka_unit_test(a_span_includes_exactly_the_codes_of_its_ids),
        cmocka_unit_test(a_code_says_nothing_of_the_next_id_another_region_or_another_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
