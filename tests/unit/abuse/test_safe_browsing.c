#include "support/unit.h"

#include <jansson.h>

#include "proto/base/clock.h"
#include "proto/screening/safe_browsing/protocol.h"

static threat_list_t threats;

/* With ' for ". */
static bool read_reply(const char *text) {
    char *body = (char *)arena_string(unit_arena(), slice_of(text));
    for (char *quote; (quote = strchr(body, '\''));)
        *quote = '"';
    return lookup_read_reply(unit_arena(), slice_of(body), &threats);
}

static void a_request_names_each_url_once(void **state) {
    (void)state;
    slice_t urls[] = {SLICE("https://a.example/?\\"), slice_at("https://b.example/cut", 18),
                      SLICE("https://b.example/")};
    slice_t text = lookup_request(unit_arena(), (text_list_t){urls, COUNT_OF(urls)});
    assert_int_equal(strlen(text.ptr), text.len); /* libcurl measures it so */
    json_t *request = json_loads(text.ptr, 0, NULL), *types;
    const char *client, *platform, *kind, *first, *second;
    assert_int_equal(json_unpack(request, "{s{ss} s{so s[s!] s[s!] s[{ss}{ss}!]}}", "client",
                                 "clientId", &client, "threatInfo", "threatTypes", &types,
                                 "platformTypes", &platform, "threatEntryTypes", &kind,
                                 "threatEntries", "url", &first, "url", &second),
                     0);
    assert_string_equal(client, "shortwire");
    assert_int_equal(json_array_size(types), 4);
    assert_string_equal(platform, "ANY_PLATFORM");
    assert_string_equal(kind, "URL");
    assert_string_equal(first, "https://a.example/?\\");
    assert_string_equal(second, "https://b.example/");
    json_decref(request);
}

static void an_empty_reply_has_no_threats(void **state) {
    (void)state;
    assert_true(read_reply("{}\n") && !threats.count);
    assert_true(read_reply("{'matches': []}") && !threats.count);
}

static void the_worst_match_comes_first_and_an_unknown_kind_is_doubtful(void **state) {
    (void)state;
    assert_true(read_reply("{'matches': [{'threatType': 'NEW', 'threat': {'url': 'a'}},"
                           "{'threatType': 'MALWARE', 'threat': {'url': 'b'}, 'more': 1}]}"));
    assert_int_equal(threats.count, 2);
    assert_slice_equal(threats.items[0].url, "b");
    assert_slice_equal(threats.items[0].type, "MALWARE");
    assert_int_equal(threats.items[0].score, 100);
    assert_slice_equal(threats.items[1].type, "THREAT_TYPE_UNSPECIFIED");
    assert_int_equal(threats.items[1].score, 60);
}

static void what_is_no_reply_is_not_taken_for_a_clean_one(void **state) {
    (void)state;
    const char *bodies[] = {"",
                            "<html>",
                            "[]",
                            "{'matches': [",
                            "{'matches': {}}",
                            "{'error': {'code': 403}}",
                            "{'matches': [{'threat': {}}]}",
                            "{'matches': [{'threat': {'url': 1}}]}"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_false(read_reply(bodies[i]));
}

static void the_pause_doubles_by_chance_and_by_failure_up_to_a_day(void **state) {
    (void)state;
    const int64_t first_ms = HOUR_MS / 4;
    assert_int_equal(lookup_back_off_ms(first_ms, 1, 0), first_ms);
    assert_int_equal(lookup_back_off_ms(first_ms, 1, (uint64_t)first_ms - 1), 2 * first_ms - 1);
    assert_int_equal(lookup_back_off_ms(first_ms, 3, 0), HOUR_MS);
    assert_in_range(lookup_back_off_ms(first_ms, 3, UINT64_MAX), HOUR_MS, 2 * HOUR_MS);
    assert_int_equal(lookup_back_off_ms(first_ms, UINT32_MAX, UINT64_MAX), DAY_MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_names_each_url_once),
        cmocka_unit_test(an_empty_reply_has_no_threats),
        cmocka_unit_test(the_worst_match_comes_first_and_an_unknown_kind_is_doubtful),
        cmocka_unit_test(what_is_no_reply_is_not_taken_for_a_clean_one),
        cmocka_unit_test(the_pause_doubles_by_chance_and_by_failure_up_to_a_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
