#include <stdatomic.h>

#include "gateway/state/limits/limiter.h"
#include "proto/base/clock.h"
#include "support/threads.h"
#include "support/unit.h"

#define KEY SLICE("one")

static void a_burst_is_followed_by_the_steady_rate(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(60);
    for (int i = 0; i < 60; i++)
        assert_int_equal(limiter_take(limiter, KEY, 1, 0), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, 0), 1000);
    assert_int_equal(limiter_take(limiter, KEY, 3, 0), 3000);
    assert_int_equal(limiter_take(limiter, SLICE("other"), 60, 0), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, 999), 1);
    assert_int_equal(limiter_take(limiter, KEY, 1, 1000), 0);
    assert_int_equal(limiter_take(limiter, KEY, 60, DAY_MS), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, DAY_MS), 1000);
    limiter_destroy(&limiter);
    assert_null(limiter);
}

static void asking_often_neither_gains_nor_loses_tokens(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(7);
    int granted = 0;
    for (int64_t now_ms = 0; now_ms <= 10 * MINUTE_MS; now_ms++)
        granted += limiter_take(limiter, KEY, 1, now_ms) == 0;
    assert_int_equal(granted, 7 + 70);
    assert_int_equal(limiter_peek(limiter, KEY, 10 * MINUTE_MS), MINUTE_MS / 7 + 1);
    limiter_destroy(&limiter);
}

static void more_than_the_burst_needs_a_full_bucket_and_leaves_a_debt(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(60);
    assert_int_equal(limiter_take(limiter, KEY, 1, 0), 0);
    assert_int_equal(limiter_take(limiter, KEY, 100, 0), 1000);
    assert_int_equal(limiter_take(limiter, KEY, 100, 1000), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, 1000), 41000);
    assert_int_equal(limiter_take(limiter, KEY, 0, 1000), 0);
    limiter_refund(limiter, KEY, 10, 1000);
    assert_int_equal(limiter_take(limiter, KEY, 1, 1000), 31000);
    limiter_destroy(&limiter);
}

static void peeking_takes_nothing_and_a_refund_stops_at_full(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(1);
    limiter_refund(limiter, KEY, 5, 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(limiter_peek(limiter, KEY, 0), 0);
        assert_int_equal(limiter_take(limiter, KEY, 1, 0), 0);
        assert_int_equal(limiter_peek(limiter, KEY, 0), MINUTE_MS);
        limiter_refund(limiter, KEY, 5, 0);
    }
    limiter_destroy(&limiter);
}

static void a_stale_time_earns_nothing_twice(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(60);
    assert_int_equal(limiter_take(limiter, KEY, 59, 5000), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, 4000), 0);
    assert_int_equal(limiter_take(limiter, KEY, 1, 5000), 1000);
    limiter_destroy(&limiter);
}

static void zero_is_no_limit_and_huge_numbers_do_not_wrap(void **state) {
    (void)state;
    limiter_t *none = limiter_new(0), *huge = limiter_new(INT64_MAX);
    assert_int_equal(limiter_take(none, KEY, INT64_MAX, 0), 0);
    limiter_refund(none, KEY, 1, 0);
    assert_int_equal(limiter_peek(none, KEY, 0), 0);
    assert_int_equal(limiter_take(huge, KEY, INT64_MAX, 0), 0);
    assert_int_equal(limiter_take(huge, KEY, INT64_MAX, 0), MINUTE_MS);
    assert_int_equal(limiter_take(huge, KEY, INT64_MAX, 1000 * DAY_MS), 0);
    limiter_destroy(&none);
    limiter_destroy(&huge);
}

static void borrowing_says_how_long_to_pause_and_its_debt_is_bounded(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(60), *none = limiter_new(0);
    for (int i = 0; i < 60; i++)
        assert_int_equal(limiter_borrow(limiter, KEY, 2500, 0), 0);
    const int64_t pauses_ms[] = {1000, 2000, 2500, 2500};
    for (size_t i = 0; i < COUNT_OF(pauses_ms); i++)
        assert_int_equal(limiter_borrow(limiter, KEY, 2500, 0), pauses_ms[i]);
    assert_int_equal(limiter_borrow(limiter, KEY, 2500, 3500), 0);
    assert_int_equal(limiter_borrow(none, KEY, 2500, 0), 0);
    limiter_destroy(&limiter);
    limiter_destroy(&none);
}

static void crowd(limiter_t *limiter, uint32_t first, int64_t count_each) {
    for (uint32_t id = first; id < first + 500000; id++)
        assert_int_equal(limiter_take(limiter, slice_at(&id, sizeof id), count_each, 0), 0);
}

static void many_keys_neither_free_a_heavy_user_nor_refuse_a_new_one(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(10);
    assert_int_equal(limiter_take(limiter, KEY, 10, 0), 0);
    crowd(limiter, 0, 9);
    assert_int_equal(limiter_peek(limiter, KEY, 0), 6000);
    crowd(limiter, 1000000, 10);
    limiter_destroy(&limiter);
}

static atomic_int granted_to_threads;

static void *take_many(void *limiter) {
    for (int i = 0; i < 100000; i++)
        granted_to_threads += limiter_take(limiter, KEY, 1, 0) == 0;
    return NULL;
}

static void threads_share_a_bucket_exactly(void **state) {
    (void)state;
    limiter_t *limiter = limiter_new(300000);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = unit_thread_start(take_many, limiter);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        unit_thread_join(threads[i]);
    assert_int_equal(granted_to_threads, 300000);
    limiter_destroy(&limiter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_is_followed_by_the_steady_rate),
        cmocka_unit_test(asking_often_neither_gains_nor_loses_tokens),
        cmocka_unit_test(more_than_the_burst_needs_a_full_bucket_and_leaves_a_debt),
        cmocka_unit_test(peeking_takes_nothing_and_a_refund_stops_at_full),
        cmocka_unit_test(a_stale_time_earns_nothing_twice),
        cmocka_unit_test(zero_is_no_limit_and_huge_numbers_do_not_wrap),
        cmocka_unit_test(borrowing_says_how_long_to_pause_and_its_debt_is_bounded),
        cmocka_unit_test(many_keys_neither_free_a_heavy_user_nor_refuse_a_new_one),
        cmocka_unit_test(threads_share_a_bucket_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
