#include "proto/client/click_cursor.h"
#include "proto/client/log_follower.h"
#include "support/unit.h"

static log_follower_t follower;

/* Answers the follower's next request, which must be that message, and returns its query. */
static log_query_t answer(message_type_t expected, position_t end, log_page_t reply) {
    log_page_t page;
    exchange_t exchange = log_follower_request(&follower, unit_arena(), &page);
    assert_int_equal(exchange.type, expected);
    page = reply;
    exchange.position = end;
    log_follower_advance(&follower, &exchange);
    return *(const log_query_t *)exchange.request;
}

static log_query_t answer_changes(position_t through, bool missed) {
    return answer(MSG_ACCOUNT_CHANGES, through, (log_page_t){.through = through, .missed = missed});
}

static void miss_the_log(message_type_t copy_message) {
    follower =
        (log_follower_t){.changes_message = MSG_ACCOUNT_CHANGES, .copy_message = copy_message};
    answer_changes((position_t){1, 10}, true);
}

static void a_copy_is_consistent_once_the_log_is_read_up_to_its_last_page(void **state) {
    (void)state;
    miss_the_log(MSG_ACCOUNTS_COPY);
    raw_record_t record = {SLICE("Ka"), SLICE("value")};
    log_page_t first = {.records = {&record, 1}, .more = true};
    log_page_t second = {.records = {&record, 1}, .more = true, .next_key = SLICE("Tb")};
    assert_slice_equal(answer(MSG_ACCOUNTS_COPY, (position_t){1, 10}, first).from_key, "");
    assert_slice_equal(answer(MSG_ACCOUNTS_COPY, (position_t){1, 11}, second).from_key, "Ka");
    assert_false(log_follower_is_consistent(&follower));
    assert_slice_equal(answer(MSG_ACCOUNTS_COPY, (position_t){1, 12}, (log_page_t){0}).from_key,
                       "Tb");
    assert_int_equal(answer_changes((position_t){1, 11}, false).after.index, 10);
    assert_false(log_follower_is_consistent(&follower));
    answer_changes((position_t){1, 12}, false);
    assert_true(log_follower_is_consistent(&follower));
}

static void a_copy_that_ends_after_a_restore_is_made_again(void **state) {
    (void)state;
    position_t restored = {900, 4};
    miss_the_log(MSG_ACCOUNTS_COPY);
    answer(MSG_ACCOUNTS_COPY, (position_t){1, 10},
           (log_page_t){.more = true, .next_key = SLICE("K")});
    answer(MSG_ACCOUNTS_COPY, restored, (log_page_t){0});
    assert_false(log_follower_is_consistent(&follower));
    answer_changes(restored, true);
    assert_slice_equal(answer(MSG_ACCOUNTS_COPY, restored, (log_page_t){0}).from_key, "");
    assert_true(log_follower_is_consistent(&follower));
}

static void a_follower_that_keeps_no_records_goes_on_from_the_end(void **state) {
    (void)state;
    miss_the_log(0);
    assert_int_equal(answer_changes((position_t){1, 10}, false).after.index, 10);
}

#define ASSERT_ENCODES(name, value, bytes)                                                         \
    assert_true(slice_equal(ENCODE(unit_arena(), name, value), SLICE(bytes)))

static void each_message_keeps_the_tags_of_the_first_release(void **state) {
    (void)state;
    log_query_t query = {.after.index = 7, .from_key = SLICE("k"), .move_id = 8, .kind = 2};
    ASSERT_ENCODES(snapshot_request, &query, "\x81\x01\xc4\x01k");
    ASSERT_ENCODES(slot_batch_request, &query, "\x84\x01\x08\x02\x02\x03\xc4\x01k\x04\x81\x02\x07");
    raw_record_t record = {.key = SLICE("r")};
    link_change_t link = {.index = 9};
    log_page_t page = {.records = {&record, 1},
                       .through.index = 7,
                       .missed = true,
                       .more = true,
                       .next_key = SLICE("k"),
                       .links = {&link, 1},
                       .slots = SLICE("s"),
                       .changes = SLICE("x")};
    ASSERT_ENCODES(account_records, &page,
                   "\x84\x01\x81\x02\x07\x02\x91\x81\x01\xc4\x01r\x03\xc3\x04\xc3");
    ASSERT_ENCODES(link_changes, &page,
                   "\x85\x01\x81\x02\x07\x02\x91\x81\x01\x09\x03\xc3\x04\xc3\x05\xc4\x01s");
    ASSERT_ENCODES(slot_batch, &page, "\x84\x01\xc4\x01x\x02\xc3\x03\xc4\x01k\x04\x81\x02\x07");
}

static log_entry_t entry_of_two_clicks(uint64_t number, uint64_t first_sequence) {
    batch_writer_t writer = {.arena = unit_arena(), .source = 1};
    click_link_t link = {.tenant_id = SLICE("default"), .code = SLICE("sale")};
    for (uint64_t i = 0; i < 2; i++)
        batch_writer_add(
            &writer,
            &(click_t){.link = &link, .sequence = first_sequence + i, .occurred_at_ms = 1});
    return (log_entry_t){number, batch_writer_finish(&writer)};
}

static bool take_one(void *context, const click_batch_t *batch, const click_t *click) {
    (void)batch;
    *(uint64_t *)context = click->sequence;
    return false;
}

static void a_click_cursor_resumes_inside_an_entry_and_skips_gaps(void **state) {
    (void)state;
    log_entry_t entries[] = {entry_of_two_clicks(3, 1), entry_of_two_clicks(5, 3)};
    click_cursor_t cursor = {0};
    for (uint64_t expected = 1; expected <= 5; expected++) {
        size_t skipped = cursor.entry > entries[0].number;
        log_excerpt_t excerpt = {{entries + skipped, 2 - skipped}, .next_entry = 8};
        uint64_t taken = 0;
        assert_int_equal(click_cursor_advance(&cursor, unit_arena(), &excerpt, take_one, &taken),
                         ST_OK);
        assert_int_equal(taken, expected <= 4 ? expected : 0);
    }
    assert_true(cursor.entry == 8 && !cursor.passed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_click_cursor_resumes_inside_an_entry_and_skips_gaps),
        cmocka_unit_test(a_copy_is_consistent_once_the_log_is_read_up_to_its_last_page),
        cmocka_unit_test(a_copy_that_ends_after_a_restore_is_made_again),
        cmocka_unit_test(a_follower_that_keeps_no_records_goes_on_from_the_end),
        cmocka_unit_test(each_message_keeps_the_tags_of_the_first_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
