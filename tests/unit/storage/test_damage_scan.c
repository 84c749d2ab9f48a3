/* Finding damage in a store's files, and salvaging the rest. */
#include <fcntl.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "storage/core/damage_scan.h"
#include "storage/core/journal.h"
#include "storage/core/store_internal.h"
#include "storage/repair/readable_rows.h"
#include "support/unit.h"

enum { RECORDS = 600, MAX_FILE_BYTES = 1 << 20 };

static arena_t files_arena;
static problem_t failure;
static const char *folder;
static identity_t *identity;
static store_t *store;
static journal_t *journal;

static void open_store(void) {
    store = store_open(identity, &(store_options_t){.cache_mb = 1}, &failure);
    assert_non_null(store);
    journal = journal_open(store, NULL, 1, &failure);
}

static void close_store(void) {
    journal_close(&journal);
    store_close(&store);
}

static int set_up(void **state) {
    (void)state;
    folder = unit_directory();
    identity = identity_open(folder, ROLE_SHARD, &failure);
    open_store();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    close_store();
    identity_close(&identity);
    arena_free(&files_arena);
    return 0;
}

static slice_t key_of(int number) {
    return arena_printf(&files_arena, "key-%04d", number);
}

static void commit(change_t *change, bool is_logged) {
    if (is_logged)
        journal_append(journal, change);
    assert_int_equal(journal_apply(journal, change, &failure), ST_OK);
    assert_int_equal(journal_commit(journal, 1, &failure), ST_OK);
}

static void put_records(int first, int limit, bool is_logged) {
    change_t change = {0};
    for (int number = first; number < limit; number++)
        change_put(&change, &files_arena, key_of(number),
                   arena_printf(&files_arena, "%0100d", number));
    commit(&change, is_logged);
}

static damage_scan_t new_survey(void) {
    return (damage_scan_t){.path = path_join(&files_arena, folder, "db"), .arena = &files_arena};
}

static u64_list_t numbers_of(const char *suffix) {
    damage_scan_t damage = new_survey();
    return damage_scan_list(&damage, suffix);
}

static const char *path_of(uint64_t number, const char *suffix) {
    damage_scan_t damage = new_survey();
    return damage_scan_file_path(&damage, number, suffix);
}

static status_t survey_all(void) {
    damage_scan_t damage = new_survey();
    return damage_scan_database(&damage, true, &failure);
}

static void flush(family_t family) {
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    char *error = NULL;
    rocksdb_flush_cf(store->db, options, store->families[family], &error);
    assert_null(error);
    rocksdb_flushoptions_destroy(options);
}

static slice_t content_of(const char *path) {
    slice_t content;
    assert_int_equal(file_read(&files_arena, path, MAX_FILE_BYTES, &content, &failure), ST_OK);
    return content;
}

static void overwrite(const char *path, slice_t content) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_int_equal(write(file, content.ptr, content.len), content.len);
    close(file);
}

static void flip(const char *path, size_t offset, unsigned bit) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, (off_t)offset), 1);
    byte ^= 1U << bit;
    assert_int_equal(pwrite(file, &byte, 1, (off_t)offset), 1);
    close(file);
}

typedef struct {
    uint64_t records;
    bool is_incomplete;
} salvage_report_t;

static status_t check_record(void *report, slice_t key, slice_t value) {
    ((salvage_report_t *)report)->records++;
    uint64_t named = 0, held = 1;
    assert_true(slice_to_u64(slice_skip(key, strlen("key-")), &named) &&
                slice_to_u64(value, &held));
    assert_int_equal(named, held);
    return ST_OK;
}

static salvage_report_t salvage(void) {
    readable_rows_t rows;
    assert_int_equal(readable_rows_collect(folder, false, &files_arena, &rows, &failure), ST_OK);
    salvage_report_t report = {.is_incomplete = !rows.has_all_records};
    assert_int_equal(row_sorter_walk(rows.sorter, FAMILY_RECORDS, NULL, check_record, &report),
                     ST_OK);
    row_sorter_destroy(&rows.sorter);
    return report;
}

/* Flushing one family starts a new log, while the others still need the old ones. */
static void any_cut_of_any_needed_log_is_found(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        put_records(2 * round, 2 * round + 1, true);
        put_records(2 * round + 1, 2 * round + 2, true);
        flush(FAMILY_LOG);
    }
    close_store();
    u64_list_t logs = numbers_of(".log");
    assert_int_equal(logs.count, 4);
    for (size_t i = 0; i < 3; i++) {
        const char *path = path_of(logs.items[i], ".log");
        slice_t content = content_of(path);
        for (size_t len = content.len; len-- > 0;) {
            assert_int_equal(truncate(path, (off_t)len), 0);
            assert_int_equal(survey_all(), ST_CORRUPT);
        }
        unlink(path);
        assert_int_equal(survey_all(), ST_CORRUPT);
        /* The change log was flushed, so it has them all. */
        assert_int_equal(salvage().records, 6);
        overwrite(path, content);
    }
    assert_int_equal(survey_all(), ST_OK);
}

static void a_log_with_an_earlier_ones_content_is_found(void **state) {
    (void)state;
    put_records(0, 10, true);
    slice_t earlier = content_of(path_of(numbers_of(".log").items[0], ".log"));
    close_store();
    open_store();
    put_records(10, 11, true);
    close_store();
    overwrite(path_of(numbers_of(".log").items[0], ".log"), earlier);
    assert_int_equal(survey_all(), ST_CORRUPT);
}

static size_t count_records(void) {
    view_t view = {store, .arena = &files_arena, .problem = &failure};
    cursor_t *cursor = cursor_open(&view, FAMILY_RECORDS, (key_range_t){0}, SCAN_FORWARD);
    size_t count = 0;
    for (slice_t key, value; cursor_next(cursor, &key, &value);)
        count++;
    assert_int_equal(cursor_close(&cursor), ST_OK);
    return count;
}

static void a_flipped_bit_in_a_table_is_found_or_harmless(void **state) {
    (void)state;
    put_records(0, 20, false);
    flush(FAMILY_RECORDS);
    close_store();
    const char *path = path_of(numbers_of(".sst").items[0], ".sst");
    size_t size = content_of(path).len, unnoticed = 0;
    for (size_t offset = 0; offset < size; offset++) {
        flip(path, offset, offset % 8);
        if (survey_all() == ST_OK) {
            unnoticed++;
            store = store_open_to_read(folder, &(store_options_t){.cache_mb = 1}, &failure);
            assert_non_null(store);
            assert_int_equal(count_records(), 20);
            store_close(&store);
        }
        flip(path, offset, offset % 8);
    }
    assert_in_range(unnoticed, 0, 36); /* the footer's padding */
}

static void a_table_is_salvaged_around_its_damage(void **state) {
    (void)state;
    put_records(0, RECORDS, false);
    flush(FAMILY_RECORDS);
    close_store();
    const char *path = path_of(numbers_of(".sst").items[0], ".sst");
    slice_t content = content_of(path);
    assert_false(salvage().is_incomplete);
    flip(path, 10, 0);
    salvage_report_t report = salvage();
    assert_true(report.is_incomplete);
    assert_in_range(report.records, RECORDS - 40, RECORDS - 1);
    overwrite(path, slice_head(content, content.len - 1));
    assert_int_equal(salvage().records, RECORDS);
    overwrite(path, slice_head(content, content.len / 2));
    assert_in_range(salvage().records, RECORDS / 3, RECORDS - 1);
}

static void deleted_records_are_not_salvaged(void **state) {
    (void)state;
    put_records(0, 30, true);
    flush(FAMILY_RECORDS);
    change_t change = {0};
    change_delete(&change, &files_arena, key_of(0));
    change_delete_range(&change, &files_arena, key_of(10), key_of(20));
    commit(&change, true);
    flush(FAMILY_RECORDS);
    put_records(15, 16, true);
    close_store();
    assert_int_equal(salvage().records, 20);
    unlink(path_of(numbers_of(".sst").items[1], ".sst"));
    salvage_report_t report = salvage();
    assert_int_equal(report.records, 20);
    assert_false(report.is_incomplete);
}

static void damage_is_remembered_until_the_store_is_replaced(void **state) {
    (void)state;
    put_records(0, RECORDS, true);
    flush(FAMILY_RECORDS);
    const char *copy = path_join(&files_arena, folder, "copy");
    identity_t *other = identity_open(copy, ROLE_SHARD, &failure);
    store_t *empty = store_open(other, &(store_options_t){.cache_mb = 1}, &failure);
    store_close(&empty);
    identity_close(&other);

    const char *path = path_of(numbers_of(".sst").items[0], ".sst");
    flip(path, 10, 0);
    view_t view = {store, .arena = &files_arena, .problem = &failure};
    assert_false(store_is_damaged(store, &failure));
    assert_int_equal(view_get(&view, FAMILY_RECORDS, key_of(0), &(slice_t){0}), ST_CORRUPT);
    assert_int_equal(view_get(&view, FAMILY_RECORDS, key_of(RECORDS - 1), &(slice_t){0}), ST_OK);
    assert_true(store_is_damaged(store, &failure));
    assert_non_null(strstr(failure.detail, path));
    assert_int_equal(store_replace(store, path_join(&files_arena, copy, "db"), NULL, &failure),
                     ST_OK);
    assert_false(store_is_damaged(store, &failure));
    close_store();
    open_store();
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CASE(any_cut_of_any_needed_log_is_found),
        CASE(a_log_with_an_earlier_ones_content_is_found),
        CASE(a_flipped_bit_in_a_table_is_found_or_harmless),
        CASE(a_table_is_salvaged_around_its_damage),
        CASE(deleted_records_are_not_salvaged),
        CASE(damage_is_remembered_until_the_store_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
