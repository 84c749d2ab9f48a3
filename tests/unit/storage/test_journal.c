#include "support/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "proto/base/clock.h"
#include "storage/core/journal.h"

#define NOW_MS (1000 * DAY_MS)

static const char *directory;
static identity_t *identity;
static store_t *store;
static journal_t *journal;
static view_t reader, writer;
static problem_t problem;

static int close_all(void **state) {
    (void)state;
    journal_close(&journal);
    store_close(&store);
    identity_close(&identity);
    return 0;
}

static void reopen(int64_t min_free_mb) {
    close_all(NULL);
    identity = identity_open(directory, ROLE_SHARD, &problem);
    store = store_open(identity, &(store_options_t){.cache_mb = 1, .min_free_mb = min_free_mb},
                       &problem);
    journal = journal_open(store, NULL, 1, &problem);
    reader = (view_t){.store = store, .arena = unit_arena(), .problem = &problem};
    writer = journal_view(journal, unit_arena(), &problem);
}

static int open_new(void **state) {
    (void)state;
    directory = unit_directory();
    reopen(0);
    return 0;
}

static void add(const char *key, slice_t value) {
    change_t change = {.at_ms = NOW_MS, .request_id = slice_of(key), .answer = SLICE("answer")};
    change_put(&change, unit_arena(), slice_of(key), value);
    journal_append(journal, &change);
    assert_int_equal(journal_apply(journal, &change, &problem), ST_OK);
}

static void commit(void) {
    assert_int_equal(journal_commit(journal, NOW_MS, &problem), ST_OK);
}

static bool shows(const view_t *view, const char *key) {
    slice_t value;
    return view_get(view, FAMILY_RECORDS, slice_of(key), &value) == ST_OK;
}

static void only_the_writer_sees_what_is_pending(void **state) {
    (void)state;
    add("a", SLICE("1"));
    assert_true(shows(&writer, "a"));
    assert_false(shows(&reader, "a"));
    assert_int_equal(journal_position(journal).index, 0);
    commit();
    assert_true(shows(&reader, "a"));
    assert_int_equal(journal_position(journal).index, 1);
}

static void a_key_that_was_missed_can_be_put_and_costs_nothing(void **state) {
    (void)state;
    assert_false(shows(&writer, "b"));
    assert_int_equal(journal_pending_bytes(journal), 0);
    add("a", SLICE("1"));
    size_t bytes = journal_pending_bytes(journal);
    assert_false(shows(&writer, "b") || shows(&writer, "b") || shows(&writer, "c"));
    assert_int_equal(journal_pending_bytes(journal), bytes);
    add("b", SLICE("2"));
    assert_true(shows(&writer, "b"));
    commit();
    assert_true(shows(&reader, "b"));
    assert_false(shows(&reader, "c"));
}

static slice_t numbered(unsigned number) {
    return arena_printf(unit_arena(), "%03u", number);
}

static void a_group_ends_as_if_written_in_order(void **state) {
    (void)state;
    enum { KEYS = 200, EDITS = 3000 };
    unsigned expected[KEYS] = {0}, seed = 1;
    change_t change = {0};
    for (unsigned i = 1; i <= EDITS; i++) {
        unsigned key = (unsigned)rand_r(&seed) % (KEYS - 10), dice = (unsigned)rand_r(&seed) % 100;
        unsigned removed = dice == 0 ? 10 : dice < 30;
        expected[key] = i;
        memset(expected + key, 0, removed * sizeof *expected);
        if (removed > 1)
            change_delete_range(&change, unit_arena(), numbered(key), numbered(key + removed));
        else if (removed)
            change_delete(&change, unit_arena(), numbered(key));
        else
            change_put(&change, unit_arena(), numbered(key), numbered(i));
    }
    journal_append(journal, &change);
    assert_int_equal(journal_apply(journal, &change, &problem), ST_OK);
    commit();
    for (unsigned key = 0; key < KEYS; key++) {
        slice_t value = numbered(0);
        view_get(&reader, FAMILY_RECORDS, numbered(key), &value);
        assert_string_equal(value.ptr, numbered(expected[key]).ptr);
    }
}

static void numbering_goes_on_after_a_restart(void **state) {
    (void)state;
    add("a", SLICE("1"));
    add("b", SLICE("2"));
    commit();
    add("lost", SLICE("3"));
    reopen(0);
    add("c", SLICE("4"));
    commit();
    change_list_t changes;
    assert_int_equal(journal_read(&reader, 2, 3, SIZE_MAX, &changes), ST_OK);
    assert_int_equal(changes.count, 2);
    assert_int_equal(changes.items[1].position.epoch, 1);
    assert_slice_equal(changes.items[1].edits.items[0].key, "c");
}

static void an_answer_is_kept_for_the_retry_window_and_then_dropped(void **state) {
    (void)state;
    add("a", SLICE("1"));
    commit();
    slice_t answer;
    assert_int_equal(journal_trim(journal, NOW_MS + RETRY_WINDOW_MS, &problem), ST_OK);
    commit();
    reopen(0);
    assert_int_equal(journal_find_answer(&reader, SLICE("a"), NOW_MS + RETRY_WINDOW_MS, &answer),
                     ST_OK);
    assert_slice_equal(answer, "answer");
    assert_int_equal(journal_trim(journal, NOW_MS + HOUR_MS, &problem), ST_OK);
    commit();
    assert_int_equal(journal_find_answer(&reader, SLICE("a"), NOW_MS, &answer), ST_NOT_FOUND);
}

static void a_trimmed_log_says_so_and_keeps_the_records(void **state) {
    (void)state;
    static const char large[100 * 1024];
    for (int i = 0; i < 30; i++)
        add(arena_printf(unit_arena(), "key%d", i).ptr, slice_at(large, sizeof large));
    commit();
    assert_int_equal(journal_trim(journal, NOW_MS, &problem), ST_OK);
    commit();
    change_list_t changes;
    assert_int_equal(journal_read(&reader, 15, 30, SIZE_MAX, &changes), ST_NOT_FOUND);
    assert_int_equal(journal_read(&reader, 25, 30, SIZE_MAX, &changes), ST_OK);
    assert_true(shows(&reader, "key0"));
}

static void below_the_minimum_free_room_writes_are_refused_and_reads_go_on(void **state) {
    (void)state;
    add("a", SLICE("1"));
    commit();
    reopen(INT32_MAX);
    add("b", SLICE("2"));
    assert_int_equal(journal_commit(journal, NOW_MS, &problem), ST_STORAGE);
    assert_non_null(strstr(problem.detail, "--min-free-mb"));
    assert_false(shows(&writer, "b"));
    assert_true(shows(&reader, "a"));
    assert_int_equal(journal_position(journal).index, 1);
}

static void writes_resume_after_a_failed_one(void **state) {
    (void)state;
    static const char large[256 * 1024];
    add("a", SLICE("1"));
    commit();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof large / 2, usual.rlim_max}),
                     0);
    add("b", slice_at(large, sizeof large));
    status_t status = journal_commit(journal, NOW_MS, &problem);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, ST_STORAGE);
    assert_true(shows(&reader, "a"));

    journal_begin(journal, NOW_MS + MINUTE_MS);
    add("c", SLICE("3"));
    commit();
    reopen(0);
    assert_true(shows(&reader, "a") && shows(&reader, "c"));
    assert_int_equal(journal_position(journal).index, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_the_writer_sees_what_is_pending, open_new, close_all),
        cmocka_unit_test_setup_teardown(a_key_that_was_missed_can_be_put_and_costs_nothing,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_group_ends_as_if_written_in_order, open_new, close_all),
        cmocka_unit_test_setup_teardown(numbering_goes_on_after_a_restart, open_new, close_all),
        cmocka_unit_test_setup_teardown(an_answer_is_kept_for_the_retry_window_and_then_dropped,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_trimmed_log_says_so_and_keeps_the_records, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(
            below_the_minimum_free_room_writes_are_refused_and_reads_go_on, open_new, close_all),
        cmocka_unit_test_setup_teardown(writes_resume_after_a_failed_one, open_new, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
