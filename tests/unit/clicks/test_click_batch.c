#include "clicks/samples.h"

static const click_link_t abroad = {{"other", 5}, {"go.example", 10}, {"東京", 6}};

static slice_t mixed_batch(click_t clicks[3]) {
    clicks[0] = sample_click(5, 1);
    clicks[1] = (click_t){.sequence = 6, .link = &abroad, .is_bot = true, .device = DEVICE_TABLET};
    clicks[2] = sample_click(UINT64_C(1) << 40, 2);
    clicks[2].referrer_host = SLICE("news.example");
    return batch_of(77, clicks, 3);
}

static void every_field_of_a_click_survives_packing(void **state) {
    (void)state;
    click_t clicks[3];
    click_batch_t batch;
    assert_true(click_batch_read(unit_arena(), mixed_batch(clicks), &batch));
    assert_int_equal(batch.source, 77);
    assert_slice_equal(batch.edge_pop, "edge");
    assert_int_equal(batch.links.count, 2);
    assert_int_equal(batch.count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(batch.clicks[i].sequence, clicks[i].sequence);
        assert_same_click(&batch.clicks[i], &clicks[i]);
    }
}

static void impossible_clicks_are_refused(void **state) {
    (void)state;
    click_t bad[7];
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = sample_click(2, 1);
    bad[0].sequence = 1;
    bad[1].occurred_at_ms = -1;
    bad[2].occurred_at_ms = CLICK_TIME_LIMIT_MS;
    bad[3].country[0] = '<';
    bad[4].link = &(click_link_t){.code = SLICE("no-tenant")};
    bad[5].link = &(click_link_t){.tenant_id = SLICE("no-code")};
    bad[6].referrer_host = SLICE("a\nb");
    click_batch_t batch;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(click_batch_read(
            unit_arena(), batch_of(1, (click_t[]){sample_click(1, 1), bad[i]}, 2), &batch));
    assert_false(click_batch_read(unit_arena(), batch_of(1, NULL, 0), &batch));
}

static void damaged_bytes_are_refused_or_make_sense(void **state) {
    (void)state;
    click_t clicks[3];
    slice_t bytes = mixed_batch(clicks);
    arena_t arena = {0};
    click_batch_t batch;
    for (size_t at = 0; at < bytes.len; at++) {
        assert_false(click_batch_read(&arena, slice_head(bytes, at), &batch));
        for (int value = 0; value <= UINT8_MAX; value++) {
            arena_reset(&arena);
            slice_t copy = arena_copy(&arena, bytes);
            ((char *)copy.ptr)[at] = (char)value;
            bool is_read = click_batch_read(&arena, copy, &batch);
            for (size_t i = 0; is_read && i < batch.count; i++)
                assert_true(click_link_is_valid(batch.clicks[i].link));
        }
    }
    arena_free(&arena);
}

static void a_batch_of_the_longest_names_stays_readable(void **state) {
    (void)state;
    batch_writer_t writer = {.arena = unit_arena(), .source = 1};
    for (size_t i = 0; !batch_writer_is_full(&writer); i++) {
        slice_t name = arena_printf(unit_arena(), "%0*zu", DOMAIN_MAX_BYTES, i);
        click_link_t link = {slice_head(name, ID_MAX_BYTES), name, name};
        click_t click = sample_click(i << 40, i);
        click.link = &link;
        click.referrer_host = name;
        batch_writer_add(&writer, &click);
    }
    click_batch_t batch;
    assert_true(click_batch_read(unit_arena(), batch_writer_finish(&writer), &batch));
    assert_int_equal(batch.count, writer.count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_a_click_survives_packing),
        cmocka_unit_test(impossible_clicks_are_refused),
        cmocka_unit_test(damaged_bytes_are_refused_or_make_sense),
        cmocka_unit_test(a_batch_of_the_longest_names_stays_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
