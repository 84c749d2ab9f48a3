#include "support/unit.h"

#include <sched.h>
#include <stdatomic.h>

#include "gateway/state/cache/cache.h"

enum { CACHE_BYTES = 1024 * 1024, CROWD = 32 };

static cache_t *cache;
static metrics_t *metrics;
static slot_set_t all_slots;
static int64_t now_ms;
static slice_t got;

/* Stands in for the shard. */
static struct {
    status_t status;
    fetched_t answer;
    void (*meanwhile)(void);
    atomic_int reads;
} shard;

static status_t fetch(void *context, const link_name_t *name, fetched_t *fetched) {
    (void)context;
    (void)name;
    shard.reads++;
    *fetched = shard.answer;
    if (shard.meanwhile)
        shard.meanwhile();
    return shard.status;
}

static status_t get(const char *code) {
    return cache_get(cache, unit_arena(), &(link_name_t){.code = slice_of(code)}, now_ms, fetch,
                     NULL, &got);
}

static bool is_cached(const char *code) {
    int reads = shard.reads;
    get(code);
    return shard.reads == reads;
}

static int open_new(void **state) {
    (void)state;
    metrics = metrics_new(ROLE_GATEWAY);
    cache = cache_new(CACHE_BYTES, metrics);
    memset(&all_slots, UINT8_MAX, sizeof all_slots);
    memset(&shard, 0, sizeof shard);
    shard.answer = (fetched_t){SLICE("old"), .index = 5};
    now_ms = 0;
    cache_confirm(cache, &all_slots, now_ms);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    cache_destroy(&cache);
    metrics_destroy(&metrics);
    return 0;
}

static void a_change_drops_every_spelling_that_was_read_before_it(void **state) {
    (void)state;
    const link_name_t name = {.code = SLICE("Sale")};
    assert_false(is_cached("sale") || is_cached("SALE") || is_cached("other"));
    cache_invalidate(cache, &name, 5);
    assert_true(is_cached("sale") && is_cached("SALE"));
    cache_invalidate(cache, &name, 6);
    assert_false(is_cached("sale") || is_cached("SALE"));
    assert_true(is_cached("other"));
}

static void announce_an_edit(void) {
    cache_invalidate(cache, &(link_name_t){.code = SLICE("sale")}, 6);
    shard.answer = (fetched_t){SLICE("new"), .index = 6};
    shard.meanwhile = NULL;
}

static void a_fetch_that_an_edit_overtook_is_not_kept(void **state) {
    (void)state;
    shard.meanwhile = announce_an_edit;
    assert_int_equal(get("sale"), ST_OK);
    assert_slice_equal(got, "old");
    assert_int_equal(get("sale"), ST_OK);
    assert_slice_equal(got, "new");
}

static void miss_some_changes(void) {
    cache_distrust(cache, &all_slots);
    shard.meanwhile = NULL;
}

static void a_fetch_during_missed_changes_is_distrusted(void **state) {
    (void)state;
    shard.meanwhile = miss_some_changes;
    assert_false(is_cached("sale"));
    assert_false(is_cached("sale"));
    assert_true(is_cached("sale"));
}

static void a_miss_is_remembered_briefly_and_only_while_in_touch(void **state) {
    (void)state;
    shard.status = ST_NOT_FOUND;
    assert_int_equal(get("none"), ST_NOT_FOUND);
    assert_true(is_cached("none"));
    now_ms += CACHE_MISS_LIFETIME_MS;
    assert_false(is_cached("none"));
    cache_mark_unreachable(cache, &all_slots);
    shard.status = ST_UNAVAILABLE;
    assert_int_equal(get("none"), ST_UNAVAILABLE);
}

static void a_distrusted_entry_serves_only_while_its_shard_is_down_and_for_a_day(void **state) {
    (void)state;
    get("sale");
    get("edited");
    cache_distrust(cache, &all_slots);
    shard.answer.value = SLICE("new");
    assert_int_equal(get("edited"), ST_OK);
    assert_slice_equal(got, "new");
    shard.status = ST_UNAVAILABLE;
    assert_int_equal(get("sale"), ST_OK);
    assert_slice_equal(got, "old");
    now_ms += CACHE_STALE_LIMIT_MS;
    assert_int_equal(get("sale"), ST_UNAVAILABLE);
    assert_int_equal(get("edited"), ST_UNAVAILABLE);
}

static const char *code_of(const char *kind, int number) {
    return arena_printf(unit_arena(), "%s%d", kind, number).ptr;
}

static void scans_stay_within_the_bound_and_spare_hot_entries(void **state) {
    (void)state;
    for (int i = 0; i < 2 * 500; i++)
        get(code_of("hot", i % 500));
    for (int i = 0; i < 100000; i++) {
        shard.status = i % 2 ? ST_OK : ST_NOT_FOUND;
        get(code_of("cold", i));
    }
    assert_in_range(metric_value(metrics, METRIC_CACHE_BYTES), CACHE_BYTES / 2, CACHE_BYTES);
    for (int i = 0; i < 500; i++)
        assert_true(is_cached(code_of("hot", i)));
}

static void wait_for_the_crowd(void) {
    while (metric_value(metrics, METRIC_CACHE_SHARED) + shard.reads < CROWD)
        sched_yield();
}

static void *visit(void *was_served) {
    arena_t arena = {0};
    slice_t value;
    status_t status =
        cache_get(cache, &arena, &(link_name_t){.code = SLICE("cold")}, 0, fetch, NULL, &value);
    *(bool *)was_served = status == ST_OK && slice_is(value, "old");
    arena_free(&arena);
    return NULL;
}

static void simultaneous_misses_cause_one_fetch(void **state) {
    (void)state;
    pthread_t threads[CROWD];
    bool was_served[CROWD];
    shard.meanwhile = wait_for_the_crowd;
    for (size_t i = 0; i < CROWD; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, visit, &was_served[i]), 0);
    for (size_t i = 0; i < CROWD; i++) {
        pthread_join(threads[i], NULL);
        assert_true(was_served[i]);
    }
    assert_int_equal(shard.reads, 1);
}

static pending_fetch_t *begin_fetch(const link_name_t *name) {
    return cache_begin_fetch(cache, unit_arena(), name, now_ms);
}

static void a_callers_own_fetch_is_shared_and_kept(void **state) {
    (void)state;
    const link_name_t name = {.code = SLICE("cold")};
    pending_fetch_t *pending = begin_fetch(&name);
    assert_non_null(pending);
    assert_null(begin_fetch(&name));
    pthread_t thread;
    bool was_served;
    assert_int_equal(pthread_create(&thread, NULL, visit, &was_served), 0);
    while (!metric_value(metrics, METRIC_CACHE_SHARED))
        sched_yield();
    cache_end_fetch(cache, pending, ST_OK, &shard.answer);
    pthread_join(thread, NULL);
    assert_true(was_served && is_cached("cold"));
    assert_null(begin_fetch(&name));
    assert_int_equal(shard.reads, 0);
}

static void a_callers_own_fetch_is_not_kept_if_it_failed_or_was_overtaken(void **state) {
    (void)state;
    const link_name_t name = {.code = SLICE("sale")};
    cache_end_fetch(cache, begin_fetch(&name), ST_CHANGED, &shard.answer);
    pending_fetch_t *pending = begin_fetch(&name);
    assert_non_null(pending);
    cache_invalidate(cache, &name, 6);
    cache_end_fetch(cache, pending, ST_OK, &shard.answer);
    assert_false(is_cached("sale"));
}

static size_t count_distrusted(const slot_set_t *slots, link_name_t *last) {
    size_t total = 0;
    for (unsigned stripe = 0; stripe < CACHE_STRIPES; stripe++) {
        link_name_t *names;
        size_t count = cache_list_distrusted(cache, stripe, slots, unit_arena(), &names);
        if (count)
            *last = names[count - 1];
        total += count;
    }
    return total;
}

static void only_distrusted_links_of_the_slots_are_listed(void **state) {
    (void)state;
    link_name_t name = {0};
    get("sale");
    shard.status = ST_NOT_FOUND;
    get("none");
    cache_distrust(cache, &all_slots);
    shard.status = ST_OK;
    get("fresh");
    assert_int_equal(count_distrusted(&(slot_set_t){0}, &name), 0);
    assert_int_equal(count_distrusted(&all_slots, &name), 1);
    assert_slice_equal(name.code, "sale");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_change_drops_every_spelling_that_was_read_before_it,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_fetch_that_an_edit_overtook_is_not_kept, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_fetch_during_missed_changes_is_distrusted, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_miss_is_remembered_briefly_and_only_while_in_touch,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(
            a_distrusted_entry_serves_only_while_its_shard_is_down_and_for_a_day, open_new,
            close_all),
        cmocka_unit_test_setup_teardown(scans_stay_within_the_bound_and_spare_hot_entries, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(simultaneous_misses_cause_one_fetch, open_new, close_all),
        cmocka_unit_test_setup_teardown(only_distrusted_links_of_the_slots_are_listed, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_callers_own_fetch_is_shared_and_kept, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(
            a_callers_own_fetch_is_not_kept_if_it_failed_or_was_overtaken, open_new, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
