#include "support/unit.h"

#include <sched.h>
#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/thread.h"

static thread_t *thread;
static atomic_int offered, taken, rounds;

static void take_work(void *context) {
    (void)context;
    while (thread_pause_until_needed(thread, 0)) {
        rounds++;
        taken += atomic_exchange(&offered, 0);
    }
}

static void a_thread_sleeps_without_work_and_misses_none(void **state) {
    (void)state;
    thread_start(&thread, "test", take_work, NULL);
    clock_sleep_ms(20);
    assert_int_equal(rounds, 0);
    int64_t until_ms = clock_steady_ms() + MINUTE_MS;
    for (int i = 1; i <= 300; i++) {
        offered++;
        thread_note_work(thread);
        while (taken < i && clock_steady_ms() < until_ms)
            sched_yield();
        assert_int_equal(taken, i);
    }
    thread_stop(&thread);
    assert_in_range(rounds, 300, 301);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_sleeps_without_work_and_misses_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
