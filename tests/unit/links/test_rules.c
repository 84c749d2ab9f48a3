#include "proto/model/links/rule.h"
#include "support/table_rows.h"

/* `conditions` is "kind:value", or several with spaces between. */
static rule_t *add(rule_list_t *rules, int64_t priority, const char *conditions) {
    rule_t rule = {.destination_url = SLICE("https://example.com/"), .priority = priority};
    for (slice_t rest = slice_of(conditions); rest.len;) {
        slice_t value = slice_cut(&rest, ' ');
        slice_t kind = slice_cut(&value, ':');
        LIST_ADD(unit_arena(), rule.conditions) = (condition_t){kind, value};
    }
    LIST_ADD(unit_arena(), *rules) = rule;
    return &rules->items[rules->count - 1];
}

/* The chosen rule's place from 1, or 0. */
static size_t chosen(const rule_list_t *rules, visitor_t visitor) {
    const rule_t *rule = rules_choose(unit_arena(), rules, &visitor);
    return rule ? (size_t)(rule - rules->items) + 1 : 0;
}

static unsigned sides_choosing(const rule_list_t *rules, visitor_t visitor, size_t place) {
    unsigned buckets = 0;
    for (visitor.bucket = 0; visitor.bucket < SPLIT_BUCKETS; visitor.bucket++)
        buckets += chosen(rules, visitor) == place;
    return buckets;
}

static void expect_accepted(const rule_list_t *rules) {
    problem_t problem;
    if (rules_check(rules, &problem) != ST_OK)
        fail_msg("%s", problem.detail);
}

static void expect_refused(const rule_list_t *rules, status_t status, const char *cause) {
    problem_t problem;
    expect_refusal(slice_of(cause), rules_check(rules, &problem), status, &problem, cause);
    assert_string_equal(problem.field, "rules");
}

static void the_lowest_priority_wins_and_then_the_first(void **state) {
    (void)state;
    rule_list_t rules = {0};
    assert_int_equal(chosen(&rules, (visitor_t){0}), 0);
    add(&rules, 5, "query:a");
    add(&rules, 5, "query:b");
    add(&rules, -1, "query:c");
    add(&rules, INT64_MAX, "query:d");
    assert_int_equal(chosen(&rules, (visitor_t){.query = SLICE("d&c&b&a")}), 3);
    assert_int_equal(chosen(&rules, (visitor_t){.query = SLICE("d&b&a")}), 1);
    assert_int_equal(chosen(&rules, (visitor_t){.query = SLICE("d&b")}), 2);
    assert_int_equal(chosen(&rules, (visitor_t){.query = SLICE("d")}), 4);
    assert_int_equal(chosen(&rules, (visitor_t){.query = SLICE("e")}), 0);
}

static void an_earlier_rule_for_a_second_language_does_not_win(void **state) {
    (void)state;
    rule_list_t rules = {0};
    add(&rules, 1, "language:en");
    add(&rules, 2, "language:de");
    visitor_t visitor = {.accept_language = SLICE("de-AT,de;q=0.9,en;q=0.5")};
    assert_int_equal(chosen(&rules, visitor), 2);
}

static void every_condition_must_hold(void **state) {
    (void)state;
    rule_list_t rules = {0};
    add(&rules, 0, "");
    add(&rules, 0, "country:DE query:a query:b");
    assert_int_equal(chosen(&rules, (visitor_t){.country = SLICE("DE"), .query = SLICE("b&a")}), 2);
    assert_int_equal(chosen(&rules, (visitor_t){.country = SLICE("DE"), .query = SLICE("a")}), 0);
    assert_int_equal(chosen(&rules, (visitor_t){.country = SLICE("FR"), .query = SLICE("b&a")}), 0);
}

static void splits_are_shares_of_the_same_visitors(void **state) {
    (void)state;
    rule_list_t rules = {0};
    add(&rules, 3, "split:30");
    add(&rules, 1, "country:DE");
    add(&rules, 2, "split:70");
    assert_int_equal(sides_choosing(&rules, (visitor_t){0}, 1), 3000);
    assert_int_equal(sides_choosing(&rules, (visitor_t){0}, 3), 7000);
    assert_int_equal(sides_choosing(&rules, (visitor_t){.country = SLICE("DE")}, 2), SPLIT_BUCKETS);
}

static void a_share_that_fails_its_other_conditions_goes_to_no_other_split(void **state) {
    (void)state;
    rule_list_t rules = {0};
    add(&rules, 0, "country:DE split:25");
    add(&rules, 0, "split:0");
    add(&rules, 0, "split:33.33");
    visitor_t german = {.country = SLICE("DE")};
    assert_int_equal(sides_choosing(&rules, german, 1), 2500);
    assert_int_equal(sides_choosing(&rules, german, 3), 3333);
    assert_int_equal(sides_choosing(&rules, (visitor_t){0}, 3), 3333);
    assert_int_equal(sides_choosing(&rules, (visitor_t){0}, 0), 6667);
}

static void splits_may_not_add_up_to_more_than_100_percent(void **state) {
    (void)state;
    rule_list_t rules = {0};
    add(&rules, 0, "split:30");
    add(&rules, 0, "country:DE split:70");
    expect_accepted(&rules);
    add(&rules, 0, "split:0.01");
    expect_refused(&rules, ST_INVALID_FIELD, "100.01 percent");
}

static void the_number_of_rules_is_bounded(void **state) {
    (void)state;
    rule_list_t rules = {0};
    expect_accepted(&rules);
    while (rules.count < RULES_MAX)
        add(&rules, 0, repeated("", "query:a ", RULE_MAX_CONDITIONS).ptr);
    expect_accepted(&rules);
    add(&rules, 0, "query:a");
    expect_refused(&rules, ST_INVALID_FIELD, "limit is 32");
}

static void a_faulty_rule_is_named_by_its_place(void **state) {
    (void)state;
    const row_t rows[] = {
        {"", "Rule 2: A rule must have 1 to 8"},
        {repeated("", "query:a ", RULE_MAX_CONDITIONS + 1).ptr, "1 to 8"},
        {"query:a country:de", "normal form"},
        {"Country:DE", "normal form"},
        {"weather:rain", "not known"},
        {"split:10 split:10", "only one split"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        rule_list_t rules = {0};
        add(&rules, 0, "country:DE");
        add(&rules, 0, rows[i].input);
        expect_refused(&rules, ST_INVALID_FIELD, rows[i].expected);
    }
}

static void a_destination_must_be_storable(void **state) {
    (void)state;
    const char *urls[] = {"", "example.com", "javascript:alert(1)", "https://example.com/\r\nX: 1"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        rule_list_t rules = {0};
        add(&rules, 0, "country:DE")->destination_url = slice_of(urls[i]);
        expect_refused(&rules, ST_INVALID_URL, "destination");
    }
}

static void rules_choose_alike_after_being_stored(void **state) {
    (void)state;
    rule_list_t rules = {0}, stored;
    add(&rules, 0, "country:DE");
    add(&rules, -7, "country:DE query:a");
    assert_true(DECODE(unit_arena(), rule_list, ENCODE(unit_arena(), rule_list, &rules), &stored));
    expect_accepted(&stored);
    assert_int_equal(chosen(&stored, (visitor_t){.country = SLICE("DE"), .query = SLICE("a")}), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_priority_wins_and_then_the_first),
        cmocka_unit_test(an_earlier_rule_for_a_second_language_does_not_win),
        cmocka_unit_test(every_condition_must_hold),
        cmocka_unit_test(splits_are_shares_of_the_same_visitors),
        cmocka_unit_test(a_share_that_fails_its_other_conditions_goes_to_no_other_split),
        cmocka_unit_test(splits_may_not_add_up_to_more_than_100_percent),
        cmocka_unit_test(the_number_of_rules_is_bounded),
        cmocka_unit_test(a_faulty_rule_is_named_by_its_place),
        cmocka_unit_test(a_destination_must_be_storable),
        cmocka_unit_test(rules_choose_alike_after_being_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
