#include "support/rig.h"

#include "actors/shard/shard.h"
#include "proto/base/clock.h"
#include "proto/model/cluster/slot_set.h"
#include "proto/model/links/audit.h"

static rig_t rig;
static target_t target;

static int open_new(void **state) {
    (void)state;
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

static uint64_t count_links(void) {
    link_count_t count;
    assert_int_equal(RIG_ASK(&rig, LINK_COUNT, NULL, &count), ST_OK);
    return count.links;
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

static void an_import_judges_each_link_by_those_before_it(void **state) {
    (void)state;
    link_t links[] = {*link_of("Sale", true), *link_of("Sale", true),  *link_of("sale", false),
                      *link_of("api", false), *link_of("gone", false), *link_of("gone", false),
                      *link_of("away", false)};
    links[0].imported_clicks = 40;
    links[4].behaviour = (behaviour_t){.state = LINK_DELETED};
    links[4].imported_clicks = 2;
    rig_assign_all_but(&rig, code_slot(SLICE(""), SLICE("away")), 2);
    link_import_t request = {{links, COUNT_OF(links)}, .is_dry_run = true};
    import_outcomes_t import_outcomes;
    assert_int_equal(RIG_ASK(&rig, LINKS_IMPORT, &request, &import_outcomes), ST_OK);
    assert_int_equal(resolve("Sale"), ST_NOT_FOUND);

    request.is_dry_run = false;
    const char expected[] = {IMPORT_NEW, IMPORT_EQUAL,   IMPORT_TAKEN, IMPORT_INVALID,
                             IMPORT_NEW, IMPORT_RETIRED, IMPORT_MOVED};
    assert_int_equal(RIG_ASK(&rig, LINKS_IMPORT, &request, &import_outcomes), ST_OK);
    assert_true(slice_equal(import_outcomes.each, slice_at(expected, sizeof expected)));
    assert_int_equal(RIG_ASK(&rig, LINKS_IMPORT, &request, &import_outcomes), ST_OK);
    link_count_t count;
    assert_int_equal(RIG_ASK(&rig, LINK_COUNT, &(count_request_t){SLICE("one")}, &count), ST_OK);
    assert_int_equal(count.links, 1);
    assert_int_equal(count.imported_clicks, 42);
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
    assert_int_equal(count_links(), 0);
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
    rig_assign_all_but(&rig, code_slot(SLICE(""), SLICE("sale")), 2);
    rig_assign_all_but(&rig, SLOT_COUNT, 1);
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
    engine_tick(rig.engine, true, rig.now_ms + DAY_MS);
    rig.settings.sweep_after_s = 60;
    engine_tick(rig.engine, true, rig.now_ms + 59 * SECOND_MS);
    assert_int_equal(create("sale", true), ST_ALIAS_TAKEN);
    engine_tick(rig.engine, true, rig.now_ms + 61 * SECOND_MS);
    assert_int_equal(create("sale", true), ST_ALIAS_RETIRED);
    assert_int_equal(count_links(), 1);
}

static void a_follower_gets_each_change_or_is_told_that_it_missed_some(void **state) {
    (void)state;
    link_changes_t page;
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, NULL, &page), ST_OK);
    assert_true(page.missed);
    log_query_t request = {.after = page.through};
    assert_int_equal(create("Sale", true), ST_OK);
    assert_int_equal(delete_as("one", "sale"), ST_OK);
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, &request, &page), ST_OK);
    assert_false(page.missed);
    assert_int_equal(page.links.count, 2);
    assert_slice_equal(page.links.items[1].name.code, "Sale");
    assert_int_equal(page.links.items[1].index, page.through.index);

    request.after.index = page.through.index + 1;
    assert_int_equal(RIG_ASK(&rig, LINK_CHANGES, &request, &page), ST_OK);
    assert_true(page.missed);
}

static void a_sweep_is_audited_and_spares_a_link_that_was_extended(void **state) {
    (void)state;
    link_t *swept = link_of("sale", true), *extended = link_of("extended", true);
    swept->behaviour.expires_at_ms = extended->behaviour.expires_at_ms = rig.now_ms;
    assert_int_equal(RIG_ASK(&rig, LINK_CREATE, swept, NULL), ST_OK);
    assert_int_equal(RIG_ASK(&rig, LINK_CREATE, extended, NULL), ST_OK);
    extended->behaviour.expires_at_ms = 0;
    assert_int_equal(RIG_ASK(&rig, LINK_UPDATE, extended, NULL), ST_OK);
    rig.settings.sweep_after_s = 1;
    engine_tick(rig.engine, true, rig.now_ms + DAY_MS);

    page_t page;
    audit_query_t query = {
        .page.limit = 10, .tenant_id = SLICE("one"), .action = SLICE("link.sweep")};
    assert_int_equal(RIG_ASK(&rig, LINK_AUDIT, &query, &page), ST_OK);
    assert_int_equal(page.rows.count, 1);
    audit_entry_t entry;
    link_t before;
    assert_true(DECODE(unit_arena(), audit_entry, page.rows.items[0].record, &entry));
    assert_true(DECODE(unit_arena(), link, entry.before, &before));
    assert_slice_equal(entry.name.code, "sale");
    assert_slice_equal(entry.author.actor, ACTOR_SYSTEM);
    assert_int_equal(entry.author.at_us, (rig.now_ms + DAY_MS) * 1000);
    assert_slice_equal(before.behaviour.destination_url, "https://example.com/sale");
    assert_int_equal(entry.after.len, 0);
}

static uint64_t seed_after_claim(uint64_t seed) {
    idempotency_t claim = {.key = SLICE("c0ffee"), .request = SLICE("hash"), .seed = seed}, first;
    assert_int_equal(RIG_ASK(&rig, IDEMPOTENCY, &claim, &first), ST_OK);
    return first.seed;
}

static void an_idempotency_key_is_kept_for_a_day_from_its_first_use(void **state) {
    (void)state;
    assert_int_equal(seed_after_claim(1), 1);
    rig.now_ms += DAY_MS - SECOND_MS;
    rig_open(&rig);
    assert_int_equal(seed_after_claim(2), 1);
    rig.now_ms += 2 * SECOND_MS;
    engine_tick(rig.engine, true, rig.now_ms);
    assert_int_equal(seed_after_claim(3), 3);
    engine_tick(rig.engine, true, rig.now_ms + SECOND_MS);
    assert_int_equal(seed_after_claim(4), 3);
}

static page_t list(link_query_t query) {
    page_t page;
    query.tenant_id = SLICE("one");
    assert_int_equal(RIG_ASK(&rig, LINK_LIST, &query, &page), ST_OK);
    return page;
}

static void a_search_that_finds_little_stops_early_and_can_be_resumed(void **state) {
    (void)state;
    enum { LINKS = 1500 };
    exchange_t *creates = ARENA_ARRAY(unit_arena(), exchange_t, LINKS);
    for (int i = 0; i < LINKS; i++) {
        link_t *link = link_of(i ? arena_printf(unit_arena(), "hay%d", i).ptr : "needle", false);
        link->created_at_us = i + 1;
        LIST_ADD(unit_arena(), link->tags) = SLICE("all");
        creates[i] = EXCHANGE(LINK_CREATE, link, NULL);
    }
    rig_ask_all(&rig, creates, LINKS);

    /* By tag, each link has to be loaded, which costs more than passing its summary. */
    link_query_t query = {.page.limit = 10, .tag = SLICE("all"), .text = SLICE("NEEDLE")};
    page_t page = list(query);
    assert_int_equal(page.rows.count, 0);
    assert_int_not_equal(page.stopped_at.len, 0);
    query.page.after = page.stopped_at;
    page = list(query);
    assert_int_equal(page.rows.count, 1);
    assert_int_equal(page.stopped_at.len, 0);
    assert_int_equal(list((link_query_t){.page.limit = 10, .text = query.text}).rows.count, 1);
}

static void a_list_covers_only_the_slots_that_it_names(void **state) {
    (void)state;
    assert_int_equal(create("sale", true), ST_OK);
    assert_int_equal(create("other", true), ST_OK);
    unsigned moved = code_slot(SLICE(""), SLICE("sale"));
    rig_assign_all_but(&rig, moved, 2);
    page_t page = list((link_query_t){.page.limit = 10});
    slot_set_t slots = slot_set_of_bytes(page.slots);
    assert_int_equal(slot_set_count(&slots), SLOT_COUNT - 1);
    assert_false(slot_set_has(&slots, moved));
    assert_int_equal(page.rows.count, 1);
    assert_true(slice_ends_with(page.rows.items[0].sort_key, SLICE("other")));
}

static void of_two_edits_of_one_version_in_one_group_the_first_wins(void **state) {
    (void)state;
    assert_int_equal(create("sale", true), ST_OK);
    link_t *first = link_of("sale", true), *second = link_of("sale", true);
    first->version = second->version = 1;
    first->behaviour.state = LINK_DISABLED;
    exchange_t edits[] = {EXCHANGE(LINK_UPDATE, first, NULL), EXCHANGE(LINK_UPDATE, second, NULL)};
    rig_ask_all(&rig, edits, COUNT_OF(edits));
    assert_int_equal(edits[0].problem.status, ST_OK);
    assert_int_equal(edits[1].problem.status, ST_CHANGED);
    assert_int_equal(resolve("sale"), ST_OK);
    assert_int_equal(target.behaviour.state, LINK_DISABLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_group_gives_an_alias_to_one_claimant_with_one_sync,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_refusal_shares_the_fate_of_the_change_that_caused_it,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(an_import_judges_each_link_by_those_before_it, open_new,
                                        close_all),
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
        cmocka_unit_test_setup_teardown(a_sweep_is_audited_and_spares_a_link_that_was_extended,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(an_idempotency_key_is_kept_for_a_day_from_its_first_use,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_search_that_finds_little_stops_early_and_can_be_resumed,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_list_covers_only_the_slots_that_it_names, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(of_two_edits_of_one_version_in_one_group_the_first_wins,
                                        open_new, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
