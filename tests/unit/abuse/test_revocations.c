/* The directory and a shard, with the test in the gateway's place and a clock that it moves. */
#include "support/rig.h"

#include "actors/directory/directory.h"
#include "actors/shard/shard.h"
#include "proto/base/clock.h"

#define ALIAS "Sale"

static rig_t directory, shard;

static int open_with_a_link(void **state) {
    (void)state;
    directory = rig_of(&directory_actor);
    shard = rig_of(&shard_actor);
    rig_open(&directory);
    rig_open(&shard);
    rig_assign_all_but(&shard, SLOT_COUNT, 1);
    link_t link = {.name.code = SLICE(ALIAS),
                   .tenant_id = SLICE("one"),
                   .behaviour.destination_url = SLICE("https://example.com/"),
                   .is_alias = true};
    assert_int_equal(RIG_ASK(&shard, LINK_CREATE, &link, NULL), ST_OK);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&directory);
    rig_close(&shard);
    return 0;
}

static void pass(int64_t ms) {
    shard.now_ms = directory.now_ms += ms;
    engine_tick(directory.engine, true, directory.now_ms);
}

static revocation_t put(const char *code, revocation_write_t write) {
    revocation_t stored;
    write.revocation.id = 1;
    write.revocation.name.code = slice_of(code);
    pass(1);
    assert_int_equal(RIG_ASK(&directory, REVOCATION_PUT, &write, &stored), ST_OK);
    return stored;
}

static revocation_t revoke_as(const char *code, const char *reason) {
    return put(code, (revocation_write_t){.revocation.reason = slice_of(reason)});
}

static revocation_t lift_as(const char *code) {
    return put(code, (revocation_write_t){.revocation.is_lifted = true});
}

static void settle(revocation_t revocation) {
    revocation_t holder;
    assert_int_equal(RIG_ASK(&shard, LINK_REVOKE, &revocation, &holder), ST_OK);
    revocation.stored_code = holder.stored_code;
    assert_int_equal(RIG_ASK(&directory, REVOCATION_SETTLE, &revocation, NULL), ST_OK);
}

static link_t stored_link(void) {
    link_t link;
    assert_int_equal(RIG_ASK(&shard, LINK_GET, &(link_request_t){.name.code = SLICE(ALIAS)}, &link),
                     ST_OK);
    return link;
}

static bool is_revoked(void) {
    link_t link = stored_link();
    return link_is_revoked(&link, shard.now_ms);
}

static size_t count_in_set(void) {
    return rig_count_cached(&directory, ACCOUNT_REVOKED);
}

static size_t count_listed(void) {
    page_t page;
    assert_int_equal(RIG_ASK(&directory, REVOCATION_LIST, &(page_request_t){.limit = 9}, &page),
                     ST_OK);
    return page.rows.count;
}

static void
a_revocation_leaves_the_set_a_day_after_its_link_has_it_and_stays_in_force(void **state) {
    (void)state;
    revocation_t revocation = revoke_as(ALIAS, "spam");
    pass(3 * DAY_MS);
    assert_int_equal(count_in_set(), 1);
    settle(revocation);
    pass(DAY_MS + SECOND_MS);
    assert_int_equal(count_in_set(), 1);
    pass(HOUR_MS);
    assert_int_equal(count_in_set(), 0);
    target_t target;
    assert_int_equal(RIG_ASK(&shard, LINK_RESOLVE, &revocation.name, &target), ST_OK);
    assert_true(revocation_is_in_force(&target.revocation, shard.now_ms));
    assert_int_equal(count_listed(), 1);

    settle(lift_as(ALIAS));
    assert_false(is_revoked());
    assert_int_equal(count_in_set(), 1);
    assert_int_equal(count_listed(), 0);
}

static void a_new_revocation_does_not_leave_when_the_old_one_would_have(void **state) {
    (void)state;
    settle(revoke_as(ALIAS, "spam"));
    pass(DAY_MS);
    revoke_as(ALIAS, "legal");
    pass(DAY_MS);
    assert_int_equal(count_in_set(), 1);
}

static void neither_an_edit_nor_a_late_copy_changes_a_revocation(void **state) {
    (void)state;
    revocation_t first = revoke_as(ALIAS, "spam"), lifted = lift_as(ALIAS);
    settle(revoke_as(ALIAS, "legal"));
    settle(first);
    settle(lifted);
    link_t link = stored_link();
    link.revocation = (revocation_t){0};
    assert_int_equal(RIG_ASK(&shard, LINK_UPDATE, &link, NULL), ST_OK);
    assert_true(is_revoked());
    assert_slice_equal(stored_link().revocation.reason, "legal");
}

static void of_several_spellings_only_the_latest_stands(void **state) {
    (void)state;
    settle(revoke_as(ALIAS, "spam"));
    revocation_t overtaken = revoke_as("sale", "malware");
    settle(revoke_as("SALE", "legal"));
    settle(overtaken);
    assert_int_equal(count_listed(), 1);
    assert_slice_equal(stored_link().revocation.reason, "legal");
    settle(lift_as(ALIAS));
    assert_int_equal(count_listed(), 0);
    assert_false(is_revoked());
}

static void a_feed_yields_to_the_operator_under_any_spelling(void **state) {
    (void)state;
    revocation_write_t finding = {{.reason = SLICE("abuse")},
                                  .found_at_us = directory.now_ms * 1000};
    settle(revoke_as("SALE", "legal"));
    assert_slice_equal(put(ALIAS, finding).reason, "legal");
    settle(lift_as(ALIAS));
    assert_true(put(ALIAS, finding).is_lifted);
    finding.found_at_us = directory.now_ms * 1000;
    assert_slice_equal(put(ALIAS, finding).reason, "abuse");
}

int main(void) {
#define CASE(test) cmocka_unit_test_setup_teardown(test, open_with_a_link, close_all)
    const struct CMUnitTest tests[] = {
        CASE(a_revocation_leaves_the_set_a_day_after_its_link_has_it_and_stays_in_force),
        CASE(a_new_revocation_does_not_leave_when_the_old_one_would_have),
        CASE(neither_an_edit_nor_a_late_copy_changes_a_revocation),
        CASE(of_several_spellings_only_the_latest_stands),
        CASE(a_feed_yields_to_the_operator_under_any_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
