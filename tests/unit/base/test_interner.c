#include "proto/base/interner.h"
#include "support/unit.h"

static void strings_keep_their_numbers_as_the_interner_grows(void **state) {
    (void)state;
    interner_t interner = {0};
    assert_int_equal(interner_add(&interner, unit_arena(), (slice_t){0}), 0);
    for (size_t i = 1; i < 5000; i++) {
        assert_int_equal(
            interner_add(&interner, unit_arena(), arena_printf(unit_arena(), "%zu", i)), i);
        assert_int_equal(interner_add(&interner, unit_arena(), interner.items[i / 2]), i / 2);
        assert_int_equal(interner_add(&interner, unit_arena(), interner.items[i]), i);
    }
    assert_int_equal(interner.count, 5000);
    assert_slice_equal(interner.items[4321], "4321");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_keep_their_numbers_as_the_interner_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
