#include "support/rig.h"

#include "actors/directory/directory.h"

static rig_t rig;

static int open_new(void **state) {
    (void)state;
    rig = rig_of(&directory_actor);
    rig_open(&rig);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static job_lease_t send_claim(job_claim_t claim) {
    job_lease_t lease;
    claim.job = claim.job.len ? claim.job : SLICE("a-job");
    assert_int_equal(RIG_ASK(&rig, JOB_CLAIM, &claim, &lease), ST_OK);
    return lease;
}

#define CLAIM(...) send_claim((job_claim_t){__VA_ARGS__})

static void a_lease_stays_while_it_is_renewed_and_moves_once_it_is_not(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(CLAIM(.claimant = 1).holder, 1);
        rig.now_ms += JOB_LEASE_MS;
        assert_int_equal(CLAIM(.claimant = 2).holder, 1);
    }
    rig.now_ms++;
    assert_int_equal(CLAIM(.claimant = 2, .known.holder = 1).holder, 2);
    assert_int_equal(CLAIM(.claimant = 1, .known.holder = 1).holder, 2);
}

static void only_its_holder_can_give_a_lease_up(void **state) {
    (void)state;
    CLAIM(.claimant = 1);
    assert_int_equal(CLAIM(.claimant = 2, .is_leaving = true).holder, 1);
    assert_int_equal(CLAIM(.claimant = 1, .is_leaving = true).holder, 0);
    assert_int_equal(CLAIM(.claimant = 3, .known.holder = 1).holder, 3);
}

static void a_restarted_directory_learns_the_lease_from_any_gateway(void **state) {
    (void)state;
    CLAIM(.claimant = 1);
    job_lease_t before = CLAIM(.claimant = 2, .requests_pass = true);
    rig_open(&rig);
    assert_int_equal(CLAIM(.claimant = 2, .known = before).holder, 1);
    assert_int_equal(CLAIM(.claimant = 1).pass_requested_ms, before.pass_requested_ms);
}

static void a_pass_answers_no_later_request_even_if_the_clock_goes_back(void **state) {
    (void)state;
    int64_t first_ms = CLAIM(.claimant = 1, .requests_pass = true).pass_requested_ms;
    rig.now_ms -= 1000;
    CLAIM(.claimant = 2, .requests_pass = true);
    job_lease_t lease = CLAIM(.claimant = 1, .known.pass_finished_ms = first_ms);
    assert_int_equal(lease.pass_finished_ms, first_ms);
    assert_true(lease.pass_requested_ms > first_ms);
}

static void many_variants_have_their_own_leases_and_displace_none_that_is_renewed(void **state) {
    (void)state;
    CLAIM(.claimant = 1);
    assert_int_equal(CLAIM(.job = SLICE("another"), .claimant = 2).holder, 2);
    for (uint64_t variant = 1; variant < 1000; variant++, rig.now_ms++) {
        assert_int_equal(CLAIM(.variant = variant, .claimant = 2).holder, 2);
        assert_int_equal(CLAIM(.claimant = variant % 100 ? 3 : 1).holder, 1);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_new, close_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_lease_stays_while_it_is_renewed_and_moves_once_it_is_not),
        TEST(only_its_holder_can_give_a_lease_up),
        TEST(a_restarted_directory_learns_the_lease_from_any_gateway),
        TEST(a_pass_answers_no_later_request_even_if_the_clock_goes_back),
        TEST(many_variants_have_their_own_leases_and_displace_none_that_is_renewed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
