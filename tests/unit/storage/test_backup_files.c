/* The continuous backup's log files and its retention. */
#include "support/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "storage/backup/log_files.h"
#include "storage/backup/retention.h"

static problem_t problem;

static archive_t new_archive(void) {
    archive_t archive;
    assert_int_equal(
        archive_open(&archive, unit_directory(), ARCHIVE_TO_FOLLOW, unit_arena(), &problem), ST_OK);
    archive.min_free_mb = 0;
    return archive;
}

static void add_parts(const archive_t *archive, size_t count, int64_t now_ms) {
    static const char change[200 * 1024];
    change_page_t page = {.changes = {&(slice_t){change, sizeof change}, 1}};
    log_writer_t *writer = NULL;
    assert_int_equal(log_writer_open(&writer, archive, &(log_part_t){0}), ST_OK);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(
            log_writer_add(writer, &(log_part_t){.pages = {&page, 1}}, now_ms, &(uint64_t){0}),
            ST_OK);
    log_writer_close(&writer);
}

static log_walk_t walk_all(const archive_t *archive, log_files_t *files) {
    log_walk_t walk;
    assert_int_equal(log_files_list(archive, files), ST_OK);
    assert_int_equal(log_files_walk(files, 0, NULL, NULL, &walk), ST_OK);
    return walk;
}

enum { PARTS_A_PACK = 41 }; /* of that size */

static void packed_parts_keep_their_own_files_for_a_while(void **state) {
    (void)state;
    archive_t archive = new_archive();
    log_files_t files;
    add_parts(&archive, PARTS_A_PACK + 1, clock_wall_ms());
    assert_int_equal(walk_all(&archive, &files).parts, PARTS_A_PACK + 1);
    assert_int_equal(files.count, PARTS_A_PACK + 2);

    add_parts(&archive, PARTS_A_PACK, clock_wall_ms() + HOUR_MS);
    log_walk_t walk = walk_all(&archive, &files);
    assert_int_equal(walk.parts, 2 * PARTS_A_PACK + 1);
    assert_int_equal(walk.breaks, 0);
    assert_int_equal(files.count, 3);
    archive_close(&archive);
}

static void a_torn_pack_costs_no_part(void **state) {
    (void)state;
    archive_t archive = new_archive();
    log_files_t files;
    add_parts(&archive, PARTS_A_PACK, clock_wall_ms());
    walk_all(&archive, &files);
    assert_int_equal(files.items[0].last, PARTS_A_PACK);
    assert_int_equal(truncate(files.items[0].path, (off_t)files.items[0].size / 2), 0);

    add_parts(&archive, PARTS_A_PACK, clock_wall_ms() + HOUR_MS);
    log_walk_t walk = walk_all(&archive, &files);
    assert_int_equal(walk.parts, 2 * PARTS_A_PACK);
    assert_int_equal(walk.breaks, 0);
    archive_close(&archive);
}

/* `kinds` has a letter for each backup: a for automatic, f for that with faults, h for one taken by
 * hand. The result has them in capitals where they stay. */
static const char *kept(retention_t retention, const char *kinds, const int *hours_ago) {
    const int64_t now_ms = 20000 * DAY_MS + 12 * HOUR_MS;
    size_t count = strlen(kinds);
    manifest_t *manifests = ARENA_ARRAY(unit_arena(), manifest_t, count);
    bool *stays = ARENA_ARRAY(unit_arena(), bool, count);
    char *result = ARENA_ARRAY(unit_arena(), char, count + 1);
    for (size_t i = 0; i < count; i++)
        manifests[i] = (manifest_t){.began_at_ms = now_ms - hours_ago[i] * HOUR_MS,
                                    .faults = kinds[i] == 'f',
                                    .is_automatic = kinds[i] != 'h'};
    retention_choose(retention, manifests, count, now_ms, stays);
    for (size_t i = 0; i < count; i++)
        result[i] = (char)(stays[i] ? kinds[i] - 'a' + 'A' : kinds[i]);
    return result;
}

static void retention_reaches_back_its_days_with_one_backup_a_day(void **state) {
    (void)state;
    const retention_t two_days = {.days = 2};
    assert_string_equal(kept(two_days, "aaaaa", (int[]){97, 73, 49, 25, 1}), "aaAAA");
    assert_string_equal(kept(two_days, "aaaaaa", (int[]){50, 6, 5, 4, 3, 2}), "AAaaAA");
    assert_string_equal(kept(two_days, "haaa", (int[]){900, 800, 49, 1}), "HaAA");
}

static void the_newest_sound_backup_always_stays(void **state) {
    (void)state;
    assert_string_equal(kept((retention_t){.days = 2}, "afff", (int[]){900, 3, 2, 1}), "AfFF");
    assert_string_equal(kept((retention_t){.count = 1}, "hhf", (int[]){3, 2, 1}), "hHF");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_parts_keep_their_own_files_for_a_while),
        cmocka_unit_test(a_torn_pack_costs_no_part),
        cmocka_unit_test(retention_reaches_back_its_days_with_one_backup_a_day),
        cmocka_unit_test(the_newest_sound_backup_always_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
