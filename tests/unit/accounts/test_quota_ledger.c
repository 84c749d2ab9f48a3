#include "support/unit.h"

#include "proto/model/accounts/quota_ledger.h"

enum { LEDGER_ID = 7, DEADLINE_MS = 10000 };

static quota_ledger_t ledger;
static uint64_t limit;
static int64_t now_ms;

static int start(void **state) {
    (void)state;
    ledger = (quota_ledger_t){0};
    limit = 100;
    now_ms = 1;
    return 0;
}

static quota_reply_t serve(quota_request_t request) {
    return quota_ledger_serve(&ledger, unit_arena(), &request, (quota_t){true, limit}, now_ms);
}

static quota_count_t count_of(uint64_t links) {
    quota_reply_t reply = serve((quota_request_t){.wanted.id = LEDGER_ID});
    return (quota_count_t){reply.ledger_id, reply.made, links};
}

static uint64_t lease(quota_count_t count, uint64_t id, uint64_t links) {
    return serve((quota_request_t){.count = count, .wanted = {id, links, DEADLINE_MS}}).granted;
}

static void give_back(uint64_t id, uint64_t made, uint64_t in_doubt) {
    serve((quota_request_t){.returns = {&(quota_return_t){made, {id, in_doubt, DEADLINE_MS}}, 1}});
}

static void an_old_count_and_the_leases_share_the_room(void **state) {
    (void)state;
    quota_count_t count = count_of(10);
    assert_int_equal(lease(count, 1, 10), 20);
    assert_int_equal(lease(count, 2, 100), 70);
    assert_int_equal(lease(count, 3, 1), 0);
    give_back(1, 15, 0);
    give_back(1, 15, 0);
    assert_int_equal(lease(count, 3, 100), 5);
}

static void a_lost_lease_holds_its_room_until_a_count_after_its_deadline(void **state) {
    (void)state;
    assert_int_equal(lease(count_of(0), 1, 100), 100);
    now_ms = DEADLINE_MS + QUOTA_CLOCK_MARGIN_MS;
    quota_count_t early = count_of(0);
    assert_int_equal(lease(early, 2, 1), 0);
    now_ms++;
    assert_int_equal(lease(early, 2, 1), 0);
    assert_int_equal(lease(count_of(40), 2, 100), 60);
}

static void creates_in_doubt_stay_leased(void **state) {
    (void)state;
    assert_int_equal(lease(count_of(0), 1, 100), 100);
    give_back(1, 50, 30);
    assert_int_equal(lease(count_of(50), 2, 100), 20);
}

static void a_lower_quota_or_another_ledger_grants_nothing(void **state) {
    (void)state;
    quota_count_t count = count_of(50);
    limit = 20;
    assert_int_equal(lease(count, 1, 1), 0);
    limit = 100;
    ledger = (quota_ledger_t){0};
    assert_int_equal(lease(count, 1, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_old_count_and_the_leases_share_the_room, start),
        cmocka_unit_test_setup(a_lost_lease_holds_its_room_until_a_count_after_its_deadline, start),
        cmocka_unit_test_setup(creates_in_doubt_stay_leased, start),
        cmocka_unit_test_setup(a_lower_quota_or_another_ledger_grants_nothing, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
