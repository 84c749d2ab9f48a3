#include "gateway/api/api.h"
#include "support/unit.h"

#define PATTERN "/links/{code}/rules/{id}"

static void each_argument_is_found_by_its_name(void **state) {
    (void)state;
    slice_t code = {0}, id = {0};
    assert_true(path_matches(PATTERN, SLICE("/links/a%2Fb/rules/7"), "code", &code));
    assert_true(path_matches(PATTERN, SLICE("/links/a%2Fb/rules/7"), "id", &id));
    assert_slice_equal(code, "a%2Fb");
    assert_slice_equal(id, "7");
}

static void an_argument_is_one_whole_segment(void **state) {
    (void)state;
    const char *const others[] = {"/links//rules/7", "/links/a/rules", "/links/a/b/rules/7",
                                  "/links/a/rules/7/8", "/links/a/tags/7"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(path_matches(PATTERN, slice_of(others[i]), NULL, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_argument_is_found_by_its_name),
        cmocka_unit_test(an_argument_is_one_whole_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
