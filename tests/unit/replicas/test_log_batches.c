#include "support/unit.h"

#include "proto/base/clock.h"
#include "storage/replica/batches.h"

#define NOW_MS (1000 * DAY_MS)
#define NONE (&(log_batch_t){0})

static identity_t *identity;
static store_t *store;
static journal_t *journal;
static view_t view;
static problem_t problem;

static int open_journal(void **state) {
    (void)state;
    identity = identity ? identity : identity_open(unit_directory(), ROLE_SHARD, &problem);
    store = store_open(identity, &(store_options_t){.cache_mb = 1}, &problem);
    assert_non_null(store);
    journal = journal_open(store, NULL, 1, &problem);
    view = (view_t){.store = store, .arena = unit_arena(), .problem = &problem};
    return 0;
}

static void reopen(void) {
    journal_close(&journal);
    store_close(&store);
    open_journal(NULL);
}

static int close_journal(void **state) {
    (void)state;
    journal_close(&journal);
    store_close(&store);
    identity_close(&identity);
    return 0;
}

static change_t put_at(position_t position, const char *key) {
    change_t change = {position, .at_ms = NOW_MS};
    change_put(&change, unit_arena(), slice_of(key), SLICE("value"));
    return change;
}

static log_batch_t batch_of(position_t after, change_t first, change_t second) {
    log_batch_t batch = {after, second.position, {0}};
    LIST_ADD(unit_arena(), batch.changes) = ENCODE(unit_arena(), change, &first);
    LIST_ADD(unit_arena(), batch.changes) = ENCODE(unit_arena(), change, &second);
    return batch;
}

static log_batch_t sound_batch(position_t after, const char *key) {
    return batch_of(after, put_at((position_t){2, after.index + 1}, key),
                    put_at((position_t){2, after.index + 2}, "other"));
}

static status_t store_both(const log_batch_t *committed, const log_batch_t *staged) {
    return batches_store(journal, committed, false, staged, NOW_MS, &problem);
}

static bool has(const char *key) {
    return view_get(&view, FAMILY_RECORDS, slice_of(key), &(slice_t){0}) == ST_OK;
}

static log_batch_t staged(void) {
    log_batch_t batch;
    assert_int_equal(batches_load_staged(&view, journal_position(journal), &batch), ST_OK);
    return batch;
}

static void a_staged_batch_outlasts_a_restart_and_shows_once_committed(void **state) {
    (void)state;
    log_batch_t batch = sound_batch(journal_position(journal), "key");
    assert_int_equal(store_both(NONE, &batch), ST_OK);
    reopen();
    assert_false(has("key"));
    log_batch_t kept = staged();
    assert_true(position_equal(kept.last, batch.last));
    assert_int_equal(batches_store(journal, &kept, true, NONE, NOW_MS, &problem), ST_OK);
    assert_true(has("key") && position_equal(journal_position(journal), batch.last));
    assert_int_equal(staged().changes.count, 0);
}

static void the_log_is_read_only_for_a_position_of_its_own(void **state) {
    (void)state;
    log_batch_t batch = sound_batch(journal_position(journal), "key"), read;
    assert_int_equal(store_both(&batch, NONE), ST_OK);
    assert_int_equal(batches_read(&view, (position_t){2, 1}, batch.last, &read), ST_OK);
    assert_true(read.changes.count == 1 && position_equal(read.last, batch.last));
    assert_int_equal(batches_read(&view, (position_t){1, 1}, batch.last, &read), ST_CHANGED);
    assert_int_equal(batches_read(&view, (position_t){2, 3}, batch.last, &read), ST_CHANGED);
}

static void a_malformed_batch_is_refused_whole_and_harms_nothing(void **state) {
    (void)state;
    log_batch_t first = sound_batch(journal_position(journal), "first");
    log_batch_t next = sound_batch(first.last, "next");
    assert_int_equal(store_both(&first, &next), ST_OK);

    change_t good = put_at((position_t){2, 3}, "good");
    position_t at = {2, 4};
    edit_t unknown = {EDIT_DELETE_RANGE + 1, SLICE("a"), SLICE("z")},
           backwards = {EDIT_DELETE_RANGE, SLICE("z"), SLICE("a")};
    log_batch_t bad[] = {
        batch_of(first.last, good, put_at(at, "cut short")),
        batch_of(first.last, good, put_at(at, "no record")),
        batch_of(first.last, good, put_at(at, "ends elsewhere")),
        batch_of(first.last, good, put_at((position_t){2, 5}, "gap")),
        batch_of(first.last, good, put_at((position_t){2, 3}, "repeat")),
        batch_of(first.last, good, put_at((position_t){1, 4}, "earlier epoch")),
        batch_of((position_t){1, 2}, good, put_at(at, "other history")),
        batch_of(first.last, good, (change_t){at, .request_id = SLICE("longer than an id is")}),
        batch_of(first.last, good, (change_t){at, .slot = SLOT_COUNT}),
        batch_of(first.last, good, (change_t){at, .edits = {&unknown, 1}}),
        batch_of(first.last, good, (change_t){at, .edits = {&backwards, 1}}),
    };
    bad[0].changes.items[1].len--;
    bad[1].changes.items[1] = SLICE("\xc1");
    bad[2].last.index++;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(store_both(&bad[i], NONE), ST_BAD_MESSAGE);
        assert_int_equal(store_both(NONE, &bad[i]), ST_BAD_MESSAGE);
        assert_int_equal(store_both(&next, &bad[i]), ST_BAD_MESSAGE);
    }
    reopen();
    assert_true(has("first") && !has("good") && !has("next"));
    assert_true(position_equal(staged().last, next.last));
    assert_int_equal(store_both(&next, NONE), ST_OK);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_journal, close_journal)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_staged_batch_outlasts_a_restart_and_shows_once_committed),
        TEST(the_log_is_read_only_for_a_position_of_its_own),
        TEST(a_malformed_batch_is_refused_whole_and_harms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
