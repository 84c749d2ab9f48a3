#include "gateway/state/loop_backlog.h"
#include "support/unit.h"

static void work_goes_on_unless_a_backlog_came_during_it(void **state) {
    (void)state;
    backlog_t backlog = {0};
    assert_int_equal(backlog_rest_ms(&backlog, 100, 110, 1000), 0);
    backlog_note(&backlog, 99);
    assert_int_equal(backlog_rest_ms(&backlog, 100, 110, 1000), 0);
    backlog_note(&backlog, 100);
    assert_int_equal(backlog_rest_ms(&backlog, 100, 110, 1000), 200);
}

static void a_rest_ends_with_the_time_allowed(void **state) {
    (void)state;
    backlog_t backlog = {0};
    backlog_note(&backlog, 105);
    assert_int_equal(backlog_rest_ms(&backlog, 100, 110, 150), 40);
    assert_int_equal(backlog_rest_ms(&backlog, 100, 110, 108), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_goes_on_unless_a_backlog_came_during_it),
        cmocka_unit_test(a_rest_ends_with_the_time_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
