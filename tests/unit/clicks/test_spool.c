#include "gateway/clicks/spool.h"
#include "proto/base/file.h"
#include "support/unit.h"

static problem_t problem;

static spool_t *open_spool(const char *directory, uint64_t max_bytes) {
    spool_t *spool = spool_open(directory, max_bytes, &problem);
    assert_non_null(spool);
    return spool;
}

static void append(spool_t *spool, const char *batch, int64_t now_ms) {
    assert_int_equal(spool_append(spool, slice_of(batch), now_ms, &problem), ST_OK);
}

static spool_file_t expect_oldest(spool_t *spool, const char *batches) {
    spool_file_t file;
    assert_int_equal(spool_read_oldest(spool, unit_arena(), &file, &problem), ST_OK);
    const char *found = "";
    for (size_t i = 0; i < file.batches.count; i++)
        found = arena_printf(unit_arena(), "%s%.*s", found, SLICE_ARG(file.batches.items[i])).ptr;
    assert_string_equal(found, batches);
    return file;
}

static spool_file_t take_oldest(spool_t *spool, const char *batches) {
    spool_file_t file = expect_oldest(spool, batches);
    assert_int_equal(spool_remove(spool, &file, &problem), ST_OK);
    return file;
}

static void batches_stay_in_order_until_they_are_removed(void **state) {
    (void)state;
    const char *directory = unit_directory();
    assert_int_equal(
        file_replace(path_join(unit_arena(), directory, "notes"), SLICE("x"), &problem), ST_OK);
    spool_t *spool = open_spool(directory, 1000);
    append(spool, "a", 500);
    append(spool, "b", 600);
    assert_int_equal(expect_oldest(spool, "ab").started_ms, 500);
    append(spool, "c", 400); /* the clock went back */
    assert_int_equal(spool_sync(spool, &problem), ST_OK);
    uint64_t bytes = spool_bytes(spool);
    spool_close(&spool);

    spool = open_spool(directory, 1000);
    assert_int_equal(spool_bytes(spool), bytes);
    append(spool, "d", 300);
    assert_false(take_oldest(spool, "ab").is_damaged);
    take_oldest(spool, "c");
    take_oldest(spool, "d");
    assert_int_equal(spool_bytes(spool), 0);
    spool_file_t none;
    assert_int_equal(spool_read_oldest(spool, unit_arena(), &none, &problem), ST_NOT_FOUND);
    spool_close(&spool);
}

static void a_full_spool_refuses_until_there_is_room(void **state) {
    (void)state;
    spool_t *spool = open_spool(unit_directory(), 3 << 20);
    const char *large = arena_printf(unit_arena(), "%01100000d", 0).ptr;
    append(spool, large, 1);
    append(spool, large, 2);
    assert_int_equal(spool_append(spool, slice_of(large), 3, &problem), ST_STORAGE);
    assert_non_null(strstr(problem.detail, "--spool-mb"));
    take_oldest(spool, large);
    append(spool, large, 4);
    spool_close(&spool);
}

static void damage_costs_only_the_batch_that_it_hits(void **state) {
    (void)state;
    const char *directory = unit_directory();
    const char *path = path_join(unit_arena(), directory, "000000000000007.clicks");
    spool_t *spool = open_spool(directory, 1000);
    append(spool, "one", 7);
    append(spool, "two", 7);
    append(spool, "six", 7);
    slice_t intact;
    assert_int_equal(file_read(unit_arena(), path, 1000, &intact, &problem), ST_OK);
    size_t frame = intact.len / 3;
    for (size_t at = frame; at < 2 * frame; at++) {
        slice_t flipped = arena_copy(unit_arena(), intact);
        ((char *)flipped.ptr)[at] ^= 0x40;
        assert_int_equal(file_replace(path, flipped, &problem), ST_OK);
        assert_true(take_oldest(spool, "onesix").is_damaged);
        assert_int_equal(file_replace(path, slice_head(intact, at), &problem), ST_OK);
        assert_int_equal(take_oldest(spool, "one").is_damaged, at > frame);
    }
    spool_close(&spool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_stay_in_order_until_they_are_removed),
        cmocka_unit_test(a_full_spool_refuses_until_there_is_room),
        cmocka_unit_test(damage_costs_only_the_batch_that_it_hits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
