/* Destinations against the URL cases of web-platform-tests that have no base URL. */
#include <jansson.h>

#include "proto/model/url/host.h"
#include "proto/model/url/percent.h"
#include "proto/model/url/url.h"
#include "proto/model/values/text.h"
#include "support/table_rows.h"

typedef struct {
    const json_t *expected;
    slice_t input;
    bool must_fail;
    status_t status;
    slice_t url;
    problem_t problem;
} outcome_t;

static slice_t field(const outcome_t *outcome, const char *name) {
    const json_t *value = json_object_get(outcome->expected, name);
    return slice_at(json_string_value(value), json_string_length(value));
}

/* Every scheme that can be allowed is, so that app URLs are checked too. */
static outcome_t run_case(const json_t *expected) {
    outcome_t outcome = {.expected = expected,
                         .must_fail = json_is_true(json_object_get(expected, "failure"))};
    outcome.input = field(&outcome, "input");
    slice_t rest = outcome.input;
    url_policy_t policy = {.app_schemes = slice_cut(&rest, ':')};
    outcome.status =
        url_normalise(unit_arena(), outcome.input, &policy, &outcome.url, &outcome.problem);
    return outcome;
}

/* `check` says whether the case was of its kind; there must be at least `fewest` such. */
static void check_cases(bool (*check)(const outcome_t *), size_t fewest) {
    const char *path = unit_outside_data("wpt/urltestdata.json");
    if (!path)
        skip();
    json_t *cases = json_load_file(path, JSON_ALLOW_NUL, NULL);
    assert_non_null(cases);
    size_t checked = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *expected = json_array_get(cases, i);
        if (json_is_null(json_object_get(expected, "base"))) {
            outcome_t outcome = run_case(expected);
            checked += check(&outcome);
        }
    }
    json_decref(cases);
    print_message("%zu cases\n", checked);
    assert_in_range(checked, fewest, SIZE_MAX);
}

/* Compares after encoding the characters that we leave for the browser to encode. */
static void expect_part(const outcome_t *outcome, slice_t ours, const char *left, slice_t theirs) {
    char *encoded = arena_alloc(unit_arena(), PERCENT_BYTE_LENGTH * ours.len + 1);
    char *end = encoded;
    for (size_t i = 0; i < ours.len; i++) {
        if (strchr(left, ours.ptr[i]))
            end = percent_write_byte(end, ours.ptr[i]);
        else
            *end++ = ours.ptr[i];
    }
    if (!slice_is(theirs, encoded))
        fail_msg("%.*s: \"%s\" should be \"%.*s\"", SLICE_ARG(outcome->input), encoded,
                 SLICE_ARG(theirs));
}

static bool is_valid_web_url(const outcome_t *outcome) {
    slice_t protocol = field(outcome, "protocol");
    return slice_is(protocol, "http:") || slice_is(protocol, "https:");
}

static bool leads_to_the_same_place(const outcome_t *outcome) {
    if (outcome->status != ST_OK || !is_valid_web_url(outcome))
        return false;
    url_parts_t parts;
    assert_true(url_is_storable(outcome->url));
    assert_true(url_split(unit_arena(), outcome->url, &parts));
    slice_t protocol = field(outcome, "protocol");
    uint64_t port = slice_is(protocol, "https:") ? 443 : 80;
    if (field(outcome, "port").len)
        assert_true(slice_to_u64(field(outcome, "port"), &port));

    expect_part(outcome, parts.scheme, "", slice_head(protocol, protocol.len - 1));
    expect_part(outcome, parts.host, "", host_without_final_dot(field(outcome, "hostname")));
    assert_int_equal(parts.port, port);
    expect_part(outcome, parts.path, "^{}", field(outcome, "pathname"));
    expect_part(outcome, parts.query, "'", slice_skip(field(outcome, "search"), 1));
    expect_part(outcome, parts.fragment, "", slice_skip(field(outcome, "hash"), 1));
    return true;
}

static bool app_url_leads_to_the_same_place(const outcome_t *outcome) {
    if (outcome->status != ST_OK || outcome->must_fail || is_valid_web_url(outcome))
        return false;
    assert_true(url_is_storable(outcome->url));
    /* The same bytes lead to the same place. Anything else must be the browser's own spelling, but
     * for the "/" that it gives to a bare ftp or ws origin. */
    slice_t origin = field(outcome, "origin");
    if (slice_equal(outcome->url, slice_trim(outcome->input)) ||
        (slice_equal(outcome->url, origin) && field(outcome, "href").len == origin.len + 1))
        return true;
    slice_t our_fragment = outcome->url;
    slice_t our_query = slice_cut(&our_fragment, '#');
    slice_t their_fragment = field(outcome, "href");
    slice_t their_query = slice_cut(&their_fragment, '#');
    slice_t protocol = field(outcome, "protocol");
    bool is_special =
        slice_is(protocol, "ftp:") || slice_is(protocol, "ws:") || slice_is(protocol, "wss:");
    bool has_segments = slice_starts_with(field(outcome, "pathname"), SLICE("/"));
    expect_part(outcome, slice_cut(&our_query, '?'), has_segments ? "^{}" : "",
                slice_cut(&their_query, '?'));
    expect_part(outcome, our_query, is_special ? "'" : "", their_query);
    expect_part(outcome, our_fragment, "", their_fragment);
    return true;
}

static bool is_refused_when_invalid(const outcome_t *outcome) {
    if (outcome->must_fail && outcome->status == ST_OK)
        fail_msg("%.*s was accepted", SLICE_ARG(outcome->input));
    return outcome->must_fail;
}

static bool is_refused_for_a_stated_reason(const outcome_t *outcome) {
    static const struct {
        const char *reason;
        const char *evidence; /* what the input must contain */
    } reasons[] = {
        {"userinfo", "@"},     {"backslash", "\\"},          {"empty label", ".."},
        {"empty label", "/."}, {"host contains '\"'", "\""},
    };
    if (outcome->status == ST_OK || !is_valid_web_url(outcome))
        return false;
    const char *detail = outcome->problem.detail;
    bool is_stated = strstr(detail, "control character") && text_has_control(outcome->input);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        is_stated |= strstr(detail, reasons[i].reason) &&
                     slice_contains(outcome->input, slice_of(reasons[i].evidence));
    if (!is_stated)
        fail_msg("%.*s: %s", SLICE_ARG(outcome->input), detail);
    return true;
}

static void accepted_web_urls_lead_where_the_standard_says(void **state) {
    (void)state;
    check_cases(leads_to_the_same_place, 80);
}

static void accepted_app_urls_lead_where_the_standard_says(void **state) {
    (void)state;
    check_cases(app_url_leads_to_the_same_place, 80);
}

static void invalid_urls_are_refused(void **state) {
    (void)state;
    check_cases(is_refused_when_invalid, 150);
}

static void valid_web_urls_are_refused_only_for_stated_reasons(void **state) {
    (void)state;
    check_cases(is_refused_for_a_stated_reason, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepted_web_urls_lead_where_the_standard_says),
        cmocka_unit_test(accepted_app_urls_lead_where_the_standard_says),
        cmocka_unit_test(invalid_urls_are_refused),
        cmocka_unit_test(valid_web_urls_are_refused_only_for_stated_reasons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
