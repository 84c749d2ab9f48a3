#include "proto/model/url/url.h"
#include "support/table_rows.h"

static const url_policy_t with_key = {0};
static const url_policy_t guest = {.public_hosts_only = true};

static url_policy_t with_apps(const char *schemes) {
    return (url_policy_t){.app_schemes = slice_of(schemes)};
}

/* Also checks what must hold for every result. */
static void expect_url(url_policy_t policy, slice_t typed, const char *expected) {
    slice_t url;
    problem_t problem;
    if (url_normalise(unit_arena(), typed, &policy, &url, &problem) != ST_OK)
        fail_msg("%.*s: %s", SLICE_ARG(typed), problem.detail);
    assert_slice_equal(url, expected);
    assert_true(url_is_storable(url));
    assert_int_equal(url_is_storable(typed), slice_equal(typed, url));
    assert_int_equal(url_normalise(unit_arena(), url, &policy, &url, &problem), ST_OK);
    assert_slice_equal(url, expected);
}

static void expect_unchanged(url_policy_t policy, const char *url) {
    expect_url(policy, slice_of(url), url);
}

static void expect_refused(url_policy_t policy, slice_t typed, const char *cause) {
    slice_t url;
    problem_t problem;
    status_t status = url_normalise(unit_arena(), typed, &policy, &url, &problem);
    expect_refusal(typed, status, ST_INVALID_URL, &problem, cause);
}

static void a_clean_url_is_kept_byte_for_byte(void **state) {
    (void)state;
    static const char *const urls[] = {
        "https://example.com/q3%20plan?ref=a%3D1%26b%3D2",
        "https://example.com/c%2B%2B.png?q=red+fox&t=a%2Bb",
        "https://example.com/play#code/Ab+c=",
        "https://example.com/list?f[size]=9&ids[]=2&c=red|blue",
        "https://example.com:8443/x",
        "https://example.com",
        "https://example.com?a=b@c",
        "https://Example.COM./Path",
        "https://example.com:443/a/./b/../c",
        "https://example.com/it's?it's#it's",
        "https://example.com/?",
        "https://example.com/#",
        "https://example.com/100%?%c3%a9%zz",
        "https://example.com/@me?dir=a\\b&q=`#\\#",
        "https://xn--bcher-kva.example/neu",
        "http://[2001:DB8:0::1]:8080/",
        "mailto:team@example.com?body=a%0D%0Ab",
        "mailto:?subject=hi",
        "tel:+15555550100",
        "tel:112",
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++)
        expect_unchanged(guest, urls[i]);
}

static void a_typed_url_is_repaired_as_a_browser_would(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"  https://example.com/my file.pdf \n", "https://example.com/my%20file.pdf"},
        {"https://example.com/café/東京?q=é",
         "https://example.com/caf%C3%A9/%E6%9D%B1%E4%BA%AC?q=%C3%A9"},
        {"https://example.com/e\u0301#é", "https://example.com/e%CC%81#%C3%A9"},
        {"https://bücher.example/neu", "https://xn--bcher-kva.example/neu"},
        {"https://example.com/?n=\"><b>hi</b>", "https://example.com/?n=%22%3E%3Cb%3Ehi%3C/b%3E"},
        {"https://example.com/`?`#`", "https://example.com/%60?`#%60"},
        {"Https://example.com/", "https://example.com/"},
        {"https:example.com/x", "https://example.com/x"},
        {"https:/example.com/x", "https://example.com/x"},
        {"https:///example.com/x", "https://example.com/x"},
        {"https://%65xample.com/", "https://example.com/"},
        {"http://0xc0.0.513:81/", "http://192.0.2.1:81/"},
        {"tel:+1 555 555 0100", "tel:+1%20555%20555%200100"},
        {"mailto:team@example.com?subject=a é", "mailto:team@example.com?subject=a%20%C3%A9"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_url(guest, slice_of(rows[i].input), rows[i].expected);
}

static void a_site_without_a_scheme_gets_https(void **state) {
    (void)state;
    static const char *const sites[] = {"example.com/page",   "example.com",
                                        "example.com:8443/x", "www.example.com?to=http://a@b",
                                        "192.0.2.1/x",        "[2001:db8::1]:8443",
                                        "localhost:3000/x"};
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        expect_url(with_key, slice_of(sites[i]),
                   arena_printf(unit_arena(), "https://%s", sites[i]).ptr);
    expect_url(with_key, SLICE("bücher.example"), "https://xn--bcher-kva.example");
}

static void a_refused_url_names_its_cause(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"", "empty"},
        {" \n", "empty"},
        {"hello", "not a URL"},
        {"hello there.com", "not a URL"},
        {"3.14", "not a URL"},
        {"e.g.", "not a URL"},
        {"/page", "not a URL"},
        {"//example.com/page", "not a URL"},
        {"team@example.com", "not a URL"},
        {"https://bank.example@evil.example/", "userinfo"},
        {"https://user:secret@example.com/", "userinfo"},
        {"https://@example.com/", "userinfo"},
        {"https://a.example\\@b.example/", "backslash"},
        {"https:\\\\example.com", "backslash"},
        {"https://example.com/a\\b", "backslash"},
        {"example.com/a\\b", "backslash"},
        {"https://example.com/a\r\nSet-Cookie: b", "control"},
        {"https://exam\tple.com/", "control"},
        {"https://example.com/\x7f", "control"},
        {"https://example.com/\xc2\x85", "control"},
        {"https://example.com/caf\xe9", "UTF-8"},
        {"https://example.com/\xed\xa0\x80", "UTF-8"},
        {"https://", "host is missing"},
        {"https://:443/", "host is missing"},
        {"https://example.com:65536/", "port"},
        {"https://example.com:http/", "port"},
        {"https://[::1]x/", "IPv6"},
        {"mailto:", "Nothing follows"},
        {"mailto://:443", "host"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        expect_refused(with_key, slice_of(rows[i].input), rows[i].expected);
        assert_false(url_is_storable(slice_of(rows[i].input)));
    }
    expect_refused(with_key, SLICE("https://example.com/\0x"), "control");
    expect_refused(with_key, slice_of(NULL), "empty");
}

static void the_limit_counts_normalised_bytes(void **state) {
    (void)state;
    const char *site = "https://example.com/";
    size_t room = URL_MAX_BYTES - strlen(site);
    const char *longest = repeated(site, "a", room).ptr;
    expect_unchanged(with_key, longest);
    expect_url(with_key, repeated(longest, " ", 10000), longest);
    expect_refused(with_key, repeated(site, "a", room + 1), "2049 bytes");
    expect_refused(with_key, repeated(site, "é", room / 6 + 1), "limit is 2048");
    expect_refused(with_key, repeated("example.com/", "a", room + 1), "limit is 2048");
    expect_refused(with_key, repeated(site, "a", 1000000), "limit is 2048");
    assert_false(url_is_storable(repeated(site, "a", room + 1)));
}

static void guests_cannot_link_to_private_hosts(void **state) {
    (void)state;
    static const char *const urls[] = {"http://wiki.internal/x", "http://192.168.1.5/",
                                       "http://localhost:8080/", "http://[::1]/"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        expect_unchanged(with_key, urls[i]);
        expect_refused(guest, slice_of(urls[i]), "API key");
    }
    expect_refused(guest, SLICE("http://0x7f.1/"), "API key");
    expect_refused(guest, SLICE("wiki.internal/x"), "API key");
    url_policy_t guest_with_ftp = {.public_hosts_only = true, .app_schemes = SLICE("ftp")};
    expect_refused(guest_with_ftp, SLICE("ftp://10.0.0.1/"), "API key");
}

static void app_schemes_must_be_allowed_by_the_operator(void **state) {
    (void)state;
    url_policy_t apps = with_apps("sms, Notes,com.example.app,ftp");
    static const char *const urls[] = {"sms:12345", "notes://Open/a\\b?id=1", "notes://",
                                       "com.example.app:/done", "ftp://example.com/a"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        expect_unchanged(apps, urls[i]);
        expect_refused(with_key, slice_of(urls[i]), "operator");
    }
    expect_url(apps, SLICE("NOTES://open/a b"), "notes://open/a%20b");
    expect_refused(apps, SLICE("note:x"), "\"note:\"");
    expect_refused(apps, SLICE("notes:a b"), "space");
    expect_refused(apps, SLICE("notes://a@b/"), "userinfo");
    expect_refused(apps, SLICE("ftp://a.example\\b"), "backslash");
}

static void dangerous_schemes_are_never_allowed(void **state) {
    (void)state;
    static const char *const schemes[] = {"javascript", "JavaScript", "data",       "file",
                                          "vbscript",   "blob",       "view-source"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        slice_t url = arena_printf(unit_arena(), "%s:1", schemes[i]);
        assert_false(url_scheme_can_be_allowed(slice_of(schemes[i])));
        expect_refused(with_apps(schemes[i]), url, "never");
        assert_false(url_is_storable(url));
    }
    assert_true(url_scheme_can_be_allowed(SLICE("web+notes.v-2")));
    assert_false(url_scheme_can_be_allowed(SLICE("")));
    assert_false(url_scheme_can_be_allowed(SLICE("notes:")));
    assert_false(url_scheme_can_be_allowed(SLICE("1notes")));
}

static void splitting_gives_what_a_browser_requests(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"https://Sho.RT./b?x=1?#top#", "https sho.rt 443 /b ?x=1? #top#"},
        {"http://sho.rt", "http sho.rt 80 / ? #"},
        {"http://sho.rt:#a?b", "http sho.rt 80 / ? #a?b"},
        {"http://[0::1]:08080?a/b", "http [::1] 8080 / ?a/b #"},
        {"https://sho.rt/a/./.c/%2E%2e/../b", "https sho.rt 443 /b ? #"},
        {"https://sho.rt/../a//b/..", "https sho.rt 443 /a// ? #"},
        {"https://sho.rt/a%2Fb/.../", "https sho.rt 443 /a%2Fb/.../ ? #"},
    };
    url_parts_t parts;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_true(url_split(unit_arena(), slice_of(rows[i].input), &parts));
        assert_slice_equal(arena_printf(unit_arena(), "%.*s %.*s %u %.*s ?%.*s #%.*s",
                                        SLICE_ARG(parts.scheme), SLICE_ARG(parts.host), parts.port,
                                        SLICE_ARG(parts.path), SLICE_ARG(parts.query),
                                        SLICE_ARG(parts.fragment)),
                           rows[i].expected);
    }
    assert_false(url_split(unit_arena(), SLICE("mailto:team@example.com"), &parts));
    assert_false(url_split(unit_arena(), SLICE("ftp://example.com/"), &parts));
    assert_false(url_split(unit_arena(), SLICE("https://"), &parts));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_url_is_kept_byte_for_byte),
        cmocka_unit_test(a_typed_url_is_repaired_as_a_browser_would),
        cmocka_unit_test(a_site_without_a_scheme_gets_https),
        cmocka_unit_test(a_refused_url_names_its_cause),
        cmocka_unit_test(the_limit_counts_normalised_bytes),
        cmocka_unit_test(guests_cannot_link_to_private_hosts),
        cmocka_unit_test(app_schemes_must_be_allowed_by_the_operator),
        cmocka_unit_test(dangerous_schemes_are_never_allowed),
        cmocka_unit_test(splitting_gives_what_a_browser_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
