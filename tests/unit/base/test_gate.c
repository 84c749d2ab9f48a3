#include <sched.h>
#include <stdatomic.h>

#include "proto/base/gate.h"
#include "support/threads.h"
#include "support/unit.h"

static unsigned waiting_at(gate_t *gate) {
    pthread_mutex_lock(&gate->lock);
    unsigned waiting = gate->waiting;
    pthread_mutex_unlock(&gate->lock);
    return waiting;
}

static void *enter_and_stay(void *gate) {
    gate_enter(gate, MINUTE_MS);
    return NULL;
}

static void waiting_at_a_gate_is_bounded_in_time(void **state) {
    (void)state;
    gate_t gate = GATE(2, 1);
    assert_true(gate_enter(&gate, 0));
    assert_true(gate_enter(&gate, 0));
    int64_t start_ms = clock_steady_ms();
    assert_false(gate_enter(&gate, 20));
    assert_true(clock_steady_ms() - start_ms >= 20);
    gate_leave(&gate);
    assert_true(gate_enter(&gate, 0));
}

static void a_full_queue_refuses_at_once_and_the_waiter_gets_the_place(void **state) {
    (void)state;
    gate_t gate = GATE(1, 1);
    assert_true(gate_enter(&gate, 0));
    pthread_t waiter = unit_thread_start(enter_and_stay, &gate);
    while (!waiting_at(&gate))
        clock_sleep_ms(1);
    assert_false(gate_enter(&gate, HOUR_MS));
    gate_leave(&gate);
    assert_false(gate_enter(&gate, 0));
    unit_thread_join(waiter);
    assert_int_equal(gate.inside, 1);
}

static atomic_int inside, faults;

static void *pass_often(void *gate) {
    for (int i = 0; i < 200; i++) {
        if (!gate_enter(gate, HOUR_MS)) {
            faults++;
            continue;
        }
        faults += ++inside > 2;
        sched_yield();
        inside--;
        gate_leave(gate);
    }
    return NULL;
}

static void every_thread_passes_the_gate_and_never_too_many_at_once(void **state) {
    (void)state;
    pthread_t threads[8];
    gate_t gate = GATE(2, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = unit_thread_start(pass_often, &gate);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        unit_thread_join(threads[i]);
    assert_int_equal(faults, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_at_a_gate_is_bounded_in_time),
        cmocka_unit_test(a_full_queue_refuses_at_once_and_the_waiter_gets_the_place),
        cmocka_unit_test(every_thread_passes_the_gate_and_never_too_many_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
