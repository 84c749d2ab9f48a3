#include "support/unit.h"

#include "proto/codec/msgpack_guard.h"
#include "proto/wire/messages.h"

static const link_t sample = {
    .name = {{"go.example", 10}, {"caf\xC3\xA9", 5}},
    .tenant_id = {"t", 1},
    .behaviour = {.destination_url = {"https://example.com/", 20}, .expires_at_ms = -5},
    .is_alias = true,
    .version = UINT64_MAX};

static void a_record_comes_back_as_it_went(void **state) {
    (void)state;
    link_t link;
    assert_true(DECODE(unit_arena(), link, ENCODE(unit_arena(), link, &sample), &link));
    assert_slice_equal(link.name.code, "caf\xC3\xA9");
    assert_slice_equal(link.behaviour.destination_url, "https://example.com/");
    assert_true(link.behaviour.expires_at_ms == -5 && link.is_alias && link.version == UINT64_MAX);
    assert_int_equal(link.created_by.len, 0);
}

static void empty_fields_take_no_bytes(void **state) {
    (void)state;
    assert_slice_equal(ENCODE(unit_arena(), link, &(link_t){.version = 0}), "\x80");
    assert_slice_equal(ENCODE(unit_arena(), position, &(position_t){.index = 7}), "\x81\x02\x07");
}

static void unknown_fields_are_skipped(void **state) {
    (void)state;
    position_t position;
    assert_true(
        DECODE(unit_arena(), position, SLICE("\x82\x63\x92\xa1x\x81\x01\xc3\x02\x07"), &position));
    assert_int_equal(position.index, 7);
}

static void malformed_input_is_refused(void **state) {
    (void)state;
    const slice_t inputs[] = {
        SLICE("\x81\x02\xa1x\x00"), /* trailing byte */
        SLICE("\x81\x02\x07"),      /* a number for text */
        SLICE("\x81\x02\xa1\xff"),  /* not UTF-8 */
        SLICE("\x81\xa1k\xa1v"),    /* a key that is no tag */
        SLICE("\x91\x01"),          /* not a map */
        SLICE("\xc1"),
    };
    link_name_t name;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        assert_false(DECODE(unit_arena(), link_name, inputs[i], &name));
}

static void every_truncation_is_refused(void **state) {
    (void)state;
    slice_t whole = ENCODE(unit_arena(), link, &sample);
    link_t link;
    for (size_t len = 1; len < whole.len; len++)
        assert_false(DECODE(unit_arena(), link, slice_head(whole, len), &link));
}

static void a_header_cannot_claim_more_than_is_there(void **state) {
    (void)state;
    assert_false(msgpack_is_safe(SLICE("\xdd\x04\x00\x00\x00")));
    assert_false(msgpack_is_safe(SLICE("\xdf\xff\xff\xff\xff")));
    assert_false(msgpack_is_safe(SLICE("\xdb\xff\xff\xff\xff")));
    assert_false(msgpack_is_safe(SLICE("\xdc\x00")));
    assert_true(msgpack_is_safe(SLICE("\xdd\x00\x00\x00\x02\xd4\x01\x02\xca\x00\x00\x00\x00")));
}

static void deep_nesting_is_refused(void **state) {
    (void)state;
    char bytes[2 + 1000 + 1] = "\x81\x63";
    memset(bytes + 2, 0x91, 1000);
    position_t position;
    assert_false(DECODE(unit_arena(), position, slice_at(bytes, sizeof bytes), &position));
}

static void small_input_cannot_take_much_memory(void **state) {
    (void)state;
    enum { COUNT = MSGPACK_MAX_VALUES - 1 };
    buffer_t bytes = {0};
    buffer_add_byte(&bytes, 0xdd);
    buffer_add_big_endian(&bytes, COUNT, 4);
    memset(buffer_reserve(&bytes, COUNT), 0x80, COUNT);
    bytes.len += COUNT;
    link_list_t links;
    assert_true(msgpack_is_safe(buffer_slice(&bytes)));
    assert_false(DECODE(unit_arena(), link_list, buffer_slice(&bytes), &links));
    buffer_free(&bytes);
}

static void check_tags(const codec_type_t *type) { /* NOLINT(misc-no-recursion) */
    if (type->item)
        check_tags(type->item);
    for (size_t i = 0; i < type->field_count; i++) {
        check_tags(type->fields[i].type);
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(type->fields[i].tag, type->fields[j].tag);
    }
}

static void no_message_uses_a_tag_twice(void **state) {
    (void)state;
    for (uint64_t type = 0; type < UINT8_MAX; type++) {
        if (message_of(type)) {
            check_tags(message_of(type)->request);
            check_tags(message_of(type)->reply);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_comes_back_as_it_went),
        cmocka_unit_test(empty_fields_take_no_bytes),
        cmocka_unit_test(unknown_fields_are_skipped),
        cmocka_unit_test(malformed_input_is_refused),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_header_cannot_claim_more_than_is_there),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(small_input_cannot_take_much_memory),
        cmocka_unit_test(no_message_uses_a_tag_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
