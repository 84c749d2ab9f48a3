#include "support/rig.h"

#include "actors/shard/shard.h"
#include "proto/base/clock.h"

static rig_t rig;
static target_t target;

static void assign_all_but(unsigned foreign_slot, uint64_t epoch) {
    char map[2 * SLOT_COUNT] = {0};
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        map[2 * slot + 1] = slot == foreign_slot ? 2 : 1;
    member_t member = {.id = rig.identity->member, .role = ROLE_SHARD, .number = 1};
    cluster_t cluster = {
        .members = {&member, 1}, .map_epoch = epoch, .slot_map = {map, sizeof map}};
    assert_int_equal(RIG_ASK(&rig, SLOTS_ASSIGN, &cluster, NULL), ST_OK);
}

static int open_new(void **state) {
    (void)state;
    rig = rig_of(&shard_actor);
    rig_open(&rig);
    assign_all_but(SLOT_COUNT, 1);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static link_t *link_of(const char *code, bool is_alias) {
    link_t *link = ARENA_ARRAY(unit_arena(), link_t, 1);
    *link = (link_t){.name.code = slice_of(code),
                     .tenant_id = SLICE("one"),
                     .behaviour.destination_url =
                         arena_printf(unit_arena(), "https://example.com/%s", code),
                     .is_alias = is_alias};
    return link;
}

static status_t create(const char *code, bool is_alias) {
    return RIG_ASK(&rig, LINK_CREATE, link_of(code, is_alias), NULL);
}

static status_t resolve(const char *code) {
    return RIG_ASK(&rig, LINK_RESOLVE, &(link_name_t){.code = slice_of(code)}, &target);
}

static status_t delete_as(const char *tenant, const char *code) {
    link_request_t request = {.name.code = slice_of(code), .tenant_id = slice_of(tenant)};
    return RIG_ASK(&rig, LINK_DELETE, &request, NULL);
}

static void one_group_gives_an_alias_to_one_claimant_with_one_sync(void **state) {
    (void)state;
    exchange_t claims[20];
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        claims[i] = EXCHANGE(LINK_CREATE, link_of(i % 2 ? "SALE" : "sale", true), NULL);
    int64_t syncs = metric_value(engine_metrics(rig.engine), METRIC_COMMIT_SECONDS);
    rig_ask_all(&rig, claims, COUNT_OF(claims));
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        assert_int_equal(claims[i].problem.status, i == 0 ? ST_OK : ST_ALIAS_TAKEN);
    assert_int_equal(metric_value(engine_metrics(rig.engine), METRIC_COMMIT_SECONDS), syncs + 1);
}

static void a_refusal_shares_the_fate_of_the_change_that_caused_it(void **state) {
    (void)state;
    rig.settings.min_free_mb = INT32_MAX;
    rig_open(&rig);
    exchange_t claims[] = {EXCHANGE(LINK_CREATE, link_of("sale", true), NULL),
                           EXCHANGE(LINK_CREATE, link_of("sale", true), NULL)};
    rig_ask_all(&rig, claims, COUNT_OF(claims));
    assert_int_equal(claims[1].problem.status, ST_STORAGE);
    assert_int_equal(resolve("sale"), ST_NOT_FOUND);
}

static void only_aliases_match_across_case_and_the_exact_code_comes_first(void **state) {
    (void)state;
    assert_int_equal(create("aB3", false), ST_OK);
    assert_int_equal(create("Ab3", false), ST_OK);
    assert_int_equal(resolve("ab3"), ST_NOT_FOUND);
    assert_int_equal(create("aB3", true), ST_ALIAS_TAKEN);
    assert_int_equal(create("AB3", true), ST_OK);
    assert_int_equal(create("ab3", false), ST_ALIAS_TAKEN);
    assert_int_equal(resolve("ab3"), ST_OK);
    assert_slice_equal(target.code, "AB3");

    assert_int_equal(delete_as("one", "aB3"), ST_OK);
    assert_int_equal(resolve("aB3"), ST_OK);
    assert_int_equal(target.behaviour.state, LINK_DELETED);
    assert_int_equal(resolve("Ab3"), ST_OK);
    assert_slice_equal(target.behaviour.destination_url, "https://example.com/Ab3");
}

static void a_deleted_code_stays_retired(void **state) {
    (void)state;
    assert_int_equal(create("Sale", true), ST_OK);
    assert_int_equal(delete_as("two", "Sale"), ST_NOT_FOUND);
    assert_int_equal(delete_as("one", "sale"), ST_OK);
    rig_open(&rig);
    assert_int_equal(delete_as("one", "Sale"), ST_DELETED);
    assert_int_equal(delete_as("two", "Sale"), ST_NOT_FOUND);
    assert_int_equal(create("SALE", true), ST_ALIAS_RETIRED);
    assert_int_equal(create("sale", false), ST_ALIAS_RETIRED);
    assert_int_equal(metric_value(engine_metrics(rig.engine), METRIC_LINKS), 0);
}

static void a_retry_gets_the_first_answer_after_a_restart(void **state) {
    (void)state;
    assert_int_equal(create("sale", true), ST_OK);
    rig_open(&rig);
    assert_int_equal(rig_retry(&rig, &EXCHANGE(LINK_CREATE, link_of("sale", true), NULL)), ST_OK);
    assert_int_equal(create("sale", true), ST_ALIAS_TAKEN);
}

static void a_foreign_slot_is_moved_and_never_missing(void **state) {
    (void)state;
    assign_all_but(code_slot(SLICE(""), SLICE("sale")), 2);
    assign_all_but(SLOT_COUNT, 1);
    assert_int_equal(resolve("sale"), ST_MOVED);
    assert_int_equal(create("sale", true), ST_MOVED);
    assert_int_equal(resolve("other"), ST_NOT_FOUND);
}

static void a_link_is_checked_whoever_sent_it(void **state) {
    (void)state;
    link_t *link = link_of("sale", true);
    link->behaviour.destination_url = SLICE("https://example.com/\r\nSet-Cookie: a=b");
    assert_int_equal(RIG_ASK(&rig, LINK_CREATE, link, NULL), ST_INVALID_URL);
    assert_int_equal(create("api", true), ST_INVALID_ALIAS);
    assert_int_equal(create("menu.", true), ST_INVALID_ALIAS);
}

static void the_sweeper_waits_for_its_setting_and_leaves_the_reservation(void **state) {
    (void)state;
    link_t *link = link_of("sale", true);
    link->behaviour.expires_at_ms = rig.now_ms;
    assert_int_equal(RIG_ASK(&rig, LINK_CREATE, link, NULL), ST_OK);
    assert_int_equal(create("lasting", true), ST_OK);
    engine_tick(rig.engine, rig.now_ms + DAY_MS);
    rig.settings.sweep_after_s = 60;
    engine_tick(rig.engine, rig.now_ms + 59 * SECOND_MS);
    assert_int_equal(create("sale", true), ST_ALIAS_TAKEN);
    engine_tick(rig.engine, rig.now_ms + 61 * SECOND_MS);
    assert_int_equal(create("sale", true), ST_ALIAS_RETIRED);
    assert_int_equal(metric_value(engine_metrics(rig.engine), METRIC_LINKS), 1);
}

static void a_follower_gets_each_change_or_is_told_that_it_missed_some(void **state) {
    (void)state;
    link_changes_t page;
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, NULL, &page), ST_OK);
    assert_true(page.missed);
    changes_request_t request = {page.through};
    assert_int_equal(create("Sale", true), ST_OK);
    assert_int_equal(delete_as("one", "sale"), ST_OK);
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, &request, &page), ST_OK);
    assert_false(page.missed);
    assert_int_equal(page.changes.count, 2);
    assert_slice_equal(page.changes.items[1].name.code, "Sale");
    assert_int_equal(page.changes.items[1].index, page.through.index);

    request.after.index = page.through.index + 1;
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, &request, &page), ST_OK);
    assert_true(page.missed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_group_gives_an_alias_to_one_claimant_with_one_sync,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_refusal_shares_the_fate_of_the_change_that_caused_it,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(
            only_aliases_match_across_case_and_the_exact_code_comes_first, open_new, close_all),
        cmocka_unit_test_setup_teardown(a_deleted_code_stays_retired, open_new, close_all),
        cmocka_unit_test_setup_teardown(a_retry_gets_the_first_answer_after_a_restart, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_foreign_slot_is_moved_and_never_missing, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_link_is_checked_whoever_sent_it, open_new, close_all),
        cmocka_unit_test_setup_teardown(
            the_sweeper_waits_for_its_setting_and_leaves_the_reservation, open_new, close_all),
        cmocka_unit_test_setup_teardown(a_follower_gets_each_change_or_is_told_that_it_missed_some,
                                        open_new, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
