#include "support/rig.h"

#include "actors/allocator/allocator.h"
#include "storage/allocator/ranges.h"

static rig_t rig;

static int open_new(void **state) {
    (void)state;
    rig = rig_of(&allocator_actor);
    rig_open(&rig);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static lease_t lease_for(uint64_t instance, uint64_t exhausted) {
    lease_request_t request = {instance, {&exhausted, exhausted ? 1 : 0}};
    lease_t lease;
    assert_int_equal(RIG_ASK(&rig, RANGE_LEASE, &request, &lease), ST_OK);
    return lease;
}

static range_list_t ranges(void) {
    range_table_t table;
    assert_int_equal(RIG_ASK(&rig, RANGE_LIST, NULL, &table), ST_OK);
    return table.ranges;
}

static void ranges_never_overlap_within_a_group_or_across_a_restart(void **state) {
    (void)state;
    lease_t leases[2];
    exchange_t group[] = {EXCHANGE(RANGE_LEASE, NULL, &leases[0]),
                          EXCHANGE(RANGE_LEASE, NULL, &leases[1])};
    rig_ask_all(&rig, group, COUNT_OF(group));
    assert_int_equal(leases[0].range.end_range, 999);
    assert_int_equal(leases[1].range.start_range, 1000);
    rig.settings.range_size = 5;
    rig_open(&rig);
    lease_t later = lease_for(1, 0);
    assert_int_equal(later.range.start_range, 2000);
    assert_int_equal(later.range.end_range, 2004);
    assert_true(later.permutation_key.len &&
                slice_equal(later.permutation_key, leases[0].permutation_key));
}

static void rows_become_exhausted_or_expired_and_are_pruned(void **state) {
    (void)state;
    uint64_t first = lease_for(1, 0).range.id;
    uint64_t second = lease_for(1, first).range.id;
    lease_for(2, second);
    assert_int_equal(ranges().items[2].status, RANGE_EXHAUSTED);
    assert_int_equal(ranges().items[1].status, RANGE_ACTIVE);
    engine_tick(rig.engine, true, rig.now_ms + RANGE_LIFETIME_MS);
    assert_int_equal(ranges().items[2].status, RANGE_EXHAUSTED);
    assert_int_equal(ranges().items[1].status, RANGE_EXPIRED);
    engine_tick(rig.engine, true, rig.now_ms + RANGE_LIFETIME_MS + RANGE_KEPT_MS);
    assert_int_equal(ranges().count, 0);
    assert_int_equal(lease_for(1, 0).range.start_range, 3000);
}

static void no_more_than_a_burst_goes_out_at_once_even_across_a_restart(void **state) {
    (void)state;
    rig.settings.range_size = IDS_IN_A_BURST / 25;
    for (int i = 0; i < 25; i++)
        lease_for(1, 0);
    rig.settings.range_size = 1000;
    rig_open(&rig);
    rig.now_ms += 1000 / IDS_PER_MS - 1;
    assert_int_equal(RIG_ASK(&rig, RANGE_LEASE, NULL, NULL), ST_BUSY);
    rig.now_ms++;
    assert_int_equal(lease_for(1, 0).range.start_range, IDS_IN_A_BURST);
    assert_int_equal(RIG_ASK(&rig, RANGE_LEASE, NULL, NULL), ST_BUSY);
    rig.settings.range_size = IDS_IN_A_BURST / 25;
    rig.now_ms += 1500 / IDS_PER_MS;
    assert_int_equal(lease_for(1, 0).range.end_range, IDS_IN_A_BURST + 2500 - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(ranges_never_overlap_within_a_group_or_across_a_restart,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(rows_become_exhausted_or_expired_and_are_pruned, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(no_more_than_a_burst_goes_out_at_once_even_across_a_restart,
                                        open_new, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
