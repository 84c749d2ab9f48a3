#include <sched.h>
#include <stdatomic.h>

#include "proto/base/semaphore.h"
#include "support/threads.h"
#include "support/unit.h"

static unsigned waiting_at(semaphore_t *semaphore) {
    pthread_mutex_lock(&semaphore->lock);
    unsigned waiting = semaphore->waiting;
    pthread_mutex_unlock(&semaphore->lock);
    return waiting;
}

static void *enter_and_stay(void *semaphore) {
    semaphore_acquire(semaphore, MINUTE_MS);
    return NULL;
}

static void waiting_at_a_gate_is_bounded_in_time(void **state) {
    (void)state;
    semaphore_t semaphore = SEMAPHORE(2, 1);
    assert_true(semaphore_acquire(&semaphore, 0));
    assert_true(semaphore_acquire(&semaphore, 0));
    int64_t start_ms = clock_steady_ms();
    assert_false(semaphore_acquire(&semaphore, 20));
    assert_true(clock_steady_ms() - start_ms >= 20);
    semaphore_release(&semaphore);
    assert_true(semaphore_acquire(&semaphore, 0));
}

static void a_full_queue_refuses_at_once_and_the_waiter_gets_the_place(void **state) {
    (void)state;
    semaphore_t semaphore = SEMAPHORE(1, 1);
    assert_true(semaphore_acquire(&semaphore, 0));
    pthread_t waiter = unit_thread_start(enter_and_stay, &semaphore);
    while (!waiting_at(&semaphore))
        clock_sleep_ms(1);
    assert_false(semaphore_acquire(&semaphore, HOUR_MS));
    semaphore_release(&semaphore);
    assert_false(semaphore_acquire(&semaphore, 0));
    unit_thread_join(waiter);
    assert_int_equal(semaphore.inside, 1);
}

static atomic_int inside, faults;

static void *pass_often(void *semaphore) {
    for (int i = 0; i < 200; i++) {
        if (!semaphore_acquire(semaphore, HOUR_MS)) {
            faults++;
            continue;
        }
        faults += ++inside > 2;
        sched_yield();
        inside--;
        semaphore_release(semaphore);
    }
    return NULL;
}

static void every_thread_passes_the_gate_and_never_too_many_at_once(void **state) {
    (void)state;
    pthread_t threads[8];
    semaphore_t semaphore = SEMAPHORE(2, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = unit_thread_start(pass_often, &semaphore);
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
