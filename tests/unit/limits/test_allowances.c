#include "support/rig.h"

#include "actors/shard/shard.h"
#include "proto/model/cluster/slot_set.h"
#include "proto/model/cluster/version.h"

static rig_t rig;
static link_name_t name;

static int open_new(void **state) {
    (void)state;
    name = (link_name_t){.code = SLICE("once")};
    rig = rig_of(&shard_actor);
    rig_open(&rig);
    rig_assign_all_but(&rig, SLOT_COUNT, 1);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static void rise_to_version_2(void) {
    assert_int_equal(identity_raise_format(rig.identity, DEPLOYMENT_V2, &(problem_t){0}), ST_OK);
}

static void create(uint64_t max_clicks) {
    link_t link = {name, SLICE("one"),
                   .behaviour = {SLICE("https://example.com/"), .max_clicks = max_clicks}};
    assert_int_equal(RIG_ASK(&rig, LINK_CREATE, &link, NULL), ST_OK);
}

static link_t stored_link(void) {
    link_t link;
    assert_int_equal(RIG_ASK(&rig, LINK_GET, &(link_request_t){.name = name}, &link), ST_OK);
    return link;
}

static void set_limit(uint64_t max_clicks) {
    link_t link = stored_link();
    link.behaviour.max_clicks = max_clicks;
    assert_int_equal(RIG_ASK(&rig, LINK_UPDATE, &link, NULL), ST_OK);
}

static click_grant_t ask(click_claim_t claim) {
    click_grant_t grant;
    claim.name = name;
    assert_int_equal(RIG_ASK(&rig, CLICKS_CLAIM, &claim, &grant), ST_OK);
    return grant;
}
#define CLAIM(...) ask((click_claim_t){__VA_ARGS__})

static click_grant_t end_lease(uint64_t id, uint64_t used) {
    return CLAIM(.ended = {&(ended_lease_t){id, .used = used}, 1});
}

static void claims_in_one_group_share_the_limit_and_a_retry_spends_nothing(void **state) {
    (void)state;
    rise_to_version_2();
    create(7);
    click_claim_t claim = {name, .visitors = 2};
    click_grant_t grants[4];
    exchange_t exchanges[COUNT_OF(grants)];
    for (size_t i = 0; i < COUNT_OF(grants); i++)
        exchanges[i] = EXCHANGE(CLICKS_CLAIM, &claim, &grants[i]);
    assert_int_equal(rig_ask(&rig, exchanges), ST_OK);
    assert_int_equal(rig_retry(&rig, exchanges), ST_OK);
    rig_open(&rig);
    rig_ask_all(&rig, exchanges, COUNT_OF(exchanges));
    const uint64_t expected[] = {2, 2, 1, 0};
    for (size_t i = 0; i < COUNT_OF(grants); i++) {
        assert_int_equal(grants[i].visitors, expected[i]);
        assert_int_equal(grants[i].is_used_up, i >= 2);
        assert_int_equal(grants[i].has_expired_link, i == 2);
    }
    assert_int_equal(stored_link().behaviour.spent_at_ms, rig.now_ms);
}

static void a_lease_is_a_share_of_what_is_free_and_comes_back_once(void **state) {
    (void)state;
    rise_to_version_2();
    create(1600);
    assert_int_equal(CLAIM(.lease_id = 1, .lease_clicks = UINT64_MAX).lease_clicks, 100);
    click_grant_t grant = CLAIM(.visitors = 1401, .lease_id = 2, .lease_clicks = 5);
    assert_int_equal(grant.lease_clicks, 0);
    grant = CLAIM(.visitors = UINT64_MAX);
    assert_int_equal(grant.visitors, 99);
    assert_false(grant.is_used_up);

    end_lease(1, 30);
    end_lease(1, 0);
    grant = CLAIM(.visitors = UINT64_MAX);
    assert_int_equal(grant.visitors, 70);
    assert_true(grant.is_used_up);
}

static void an_overdue_lease_is_written_off_only_when_its_clicks_are_needed(void **state) {
    (void)state;
    rise_to_version_2();
    create(1000);
    CLAIM(.lease_id = 1, .lease_clicks = 10);
    CLAIM(.lease_id = 2, .lease_clicks = 20);
    rig.now_ms += CLICK_LEASE_OVERDUE_MS;
    assert_int_equal(CLAIM(.visitors = 1).visitors, 1);
    end_lease(1, 0);
    click_grant_t grant = CLAIM(.visitors = 1000);
    assert_int_equal(grant.visitors, 979);
    assert_true(grant.is_used_up);
    assert_int_equal(metric_value(engine_metrics(rig.engine), METRIC_CLICKS_WRITTEN_OFF), 20);
}

static void the_clicks_of_an_unheard_grant_are_refunded_once(void **state) {
    (void)state;
    rise_to_version_2();
    create(3);
    CLAIM(.visitors = 1, .lease_id = 1);
    assert_true(CLAIM(.visitors = 2, .lease_id = 2).is_used_up);
    assert_true(end_lease(1, 0).is_used_up);

    ended_lease_list_t unheard = {&(ended_lease_t){2, .was_unheard = true}, 1};
    click_grant_t grant = CLAIM(.ended = unheard, .visitors = 1);
    assert_true(grant.visitors == 1 && !grant.is_used_up);
    assert_false(stored_link().behaviour.spent_at_ms);
    grant = CLAIM(.ended = unheard, .visitors = 5);
    assert_true(grant.visitors == 1 && grant.is_used_up);
}

static void a_lowered_limit_is_reached_once_the_leases_are_back(void **state) {
    (void)state;
    rise_to_version_2();
    create(1000);
    CLAIM(.visitors = 5, .lease_id = 1, .lease_clicks = 50);
    set_limit(10);
    click_grant_t grant = CLAIM(.visitors = 1);
    assert_true(!grant.visitors && !grant.is_used_up);
    assert_true(end_lease(1, 8).has_expired_link);
    set_limit(13);
    assert_true(stored_link().behaviour.spent_at_ms);
    set_limit(14);
    assert_int_equal(CLAIM(.visitors = 5).visitors, 1);
}

static void a_link_of_version_1_starts_from_the_first_total_that_it_is_given(void **state) {
    (void)state;
    create(10);
    assert_int_equal(RIG_ASK(&rig, CLICKS_CLAIM, &(click_claim_t){.name = name}, NULL),
                     ST_UPGRADE_PENDING);
    rise_to_version_2();
    click_grant_t grant = CLAIM(.visitors = 1);
    assert_true(grant.needs_total && !grant.visitors);
    assert_int_equal(CLAIM(.visitors = 1, .has_total = true, .total = 6).visitors, 1);
    assert_int_equal(CLAIM(.visitors = 9, .has_total = true, .total = 9).visitors, 3);
}

static void a_limit_that_is_set_again_counts_no_fewer_clicks_than_were_spent(void **state) {
    (void)state;
    rise_to_version_2();
    create(10);
    CLAIM(.visitors = 4);
    set_limit(0);
    assert_int_equal(CLAIM(.visitors = 50).visitors, 50);
    set_limit(10);
    assert_true(CLAIM(.visitors = 1).needs_total);
    assert_int_equal(CLAIM(.visitors = 9, .has_total = true, .total = 2).visitors, 6);
}

static void of_two_copies_the_one_that_has_spent_more_is_kept(void **state) {
    (void)state;
    allowance_t held = {.revision = 5, .charged = 10};
    assert_true(allowance_is_later(&(allowance_t){.revision = 6, .charged = 10}, &held));
    assert_true(allowance_is_later(&(allowance_t){.revision = 2, .charged = 11}, &held));
    assert_false(allowance_is_later(&(allowance_t){.revision = 9, .charged = 9}, &held));
    assert_false(allowance_is_later(&held, &held));
}

#define ON_A_SHARD(test) cmocka_unit_test_setup_teardown(test, open_new, close_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_SHARD(claims_in_one_group_share_the_limit_and_a_retry_spends_nothing),
        ON_A_SHARD(a_lease_is_a_share_of_what_is_free_and_comes_back_once),
        ON_A_SHARD(an_overdue_lease_is_written_off_only_when_its_clicks_are_needed),
        ON_A_SHARD(the_clicks_of_an_unheard_grant_are_refunded_once),
        ON_A_SHARD(a_lowered_limit_is_reached_once_the_leases_are_back),
        ON_A_SHARD(a_link_of_version_1_starts_from_the_first_total_that_it_is_given),
        ON_A_SHARD(a_limit_that_is_set_again_counts_no_fewer_clicks_than_were_spent),
        cmocka_unit_test(of_two_copies_the_one_that_has_spent_more_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
