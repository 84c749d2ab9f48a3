#include "proto/model/url/host.h"
#include "support/table_rows.h"

static slice_t canonical(const char *typed) {
    slice_t host;
    problem_t problem;
    if (host_canonical(unit_arena(), slice_of(typed), &host, &problem) != ST_OK)
        fail_msg("%s: %s", typed, problem.detail);
    return host;
}

static void expect_refused(slice_t typed, const char *cause) {
    slice_t host;
    problem_t problem;
    status_t status = host_canonical(unit_arena(), typed, &host, &problem);
    expect_refusal(typed, status, ST_INVALID_URL, &problem, cause);
}

static void every_spelling_has_one_canonical_form(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"Go.Example", "go.example"},
        {"example.com.", "example.com."},
        {"%45xample%2Ecom", "example.com"},
        {"r3---sn.-a_b.example", "r3---sn.-a_b.example"},
        {"BÜCHER.example", "xn--bcher-kva.example"},
        {"bu\u0308cher\u3002example", "xn--bcher-kva.example"},
        {"b%C3%BCcher.example", "xn--bcher-kva.example"},
        {"faß.example", "xn--fa-hia.example"},
        {"☃.example", "xn--n3h.example"},
        {"2130706433", "127.0.0.1"},
        {"0X7F.1", "127.0.0.1"},
        {"0177.0.0.1", "127.0.0.1"},
        {"127.0.0.1.", "127.0.0.1"},
        {"%31%32%37.0.0.1", "127.0.0.1"},
        {"１２７．０．０．１", "127.0.0.1"},
        {"192.168.257", "192.168.1.1"},
        {"4294967295", "255.255.255.255"},
        {"0x", "0.0.0.0"},
        {"1.2.3.0x7g", "1.2.3.0x7g"},
        {"[2001:0DB8:0:0:0:0:0:1]", "[2001:db8::1]"},
        {"[1:0:0:2:0:0:0:3]", "[1:0:0:2::3]"},
        {"[::ffff:192.0.2.1]", "[::ffff:c000:201]"},
        {"[::192.0.2.1]", "[::c000:201]"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_slice_equal(canonical(rows[i].input), rows[i].expected);
        assert_slice_equal(canonical(rows[i].expected), rows[i].expected);
    }
}

static void a_refused_host_names_its_cause(void **state) {
    (void)state;
    static const row_t rows[] = {
        {"", "missing"},
        {"\u00ad", "missing"},
        {"a b.example", "space"},
        {"a%00.example", "control"},
        {"é%00.example", "control"},
        {"a|b.example", "'|'"},
        {"a%2Fb.example", "'/'"},
        {"a／b.example", "'/'"},
        {"a%2541.example", "'%'"},
        {"a\"b.example", "'\"'"},
        {".", "empty label"},
        {"a..example", "empty label"},
        {"localhost..", "empty label"},
        {"%ff.example", "international"},
        {"\u1e9e.example", "international"},
        {"ß☃.example", "international"},
        {"a\u05d0☃.example", "international"},
        {"1.2.3.256", "IPv4"},
        {"256.1", "IPv4"},
        {"1.2.3.4.5", "IPv4"},
        {"1.2.3.09", "IPv4"},
        {"a.1", "IPv4"},
        {"4294967296", "IPv4"},
        {"18446744073709551617", "IPv4"},
        {"[", "IPv6"},
        {"[]", "IPv6"},
        {"[::1", "IPv6"},
        {"[1::2::3]", "IPv6"},
        {"[fe80::1%25eth0]", "IPv6"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_refused(slice_of(rows[i].input), rows[i].expected);
    expect_refused(SLICE("[::1\0x]"), "IPv6");
    expect_refused(repeated("[", "0]", 100), "IPv6");
    expect_refused(repeated("", "é", 1000), "longer");
}

static void hosts_on_the_internet_are_public(void **state) {
    (void)state;
    static const char *const hosts[] = {
        "example.com",    "example.com.",       "a.example",           "a.test",
        "local.example",  "a.notlocal",         "localhost.example",   "192.0.2.1",
        "9.255.255.255",  "11.0.0.0",           "100.63.255.255",      "100.128.0.0",
        "172.15.255.255", "172.32.0.0",         "192.169.0.0",         "223.255.255.255",
        "[2001:db8::1]",  "[::ffff:192.0.2.1]", "[64:ff9b::192.0.2.1]"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (!host_is_public(canonical(hosts[i])))
            fail_msg("%s is not public", hosts[i]);
}

static void private_hosts_are_not_public_in_any_spelling(void **state) {
    (void)state;
    static const char *const hosts[] = {"localhost",
                                        "LOCALHOST.",
                                        "a.localhost",
                                        "wiki",
                                        "wiki.",
                                        "wiki.internal",
                                        "wiki.ｉnternal.",
                                        "printer.local",
                                        "nas.lan",
                                        "nas.home.arpa",
                                        "mail.corp",
                                        "0",
                                        "127.1",
                                        "0x7f000001",
                                        "10.255.255.255",
                                        "100.64.0.0",
                                        "100.127.255.255",
                                        "169.254.0.7",
                                        "172.16.0.0",
                                        "172.31.255.255",
                                        "192.168.1.5",
                                        "198.19.0.1",
                                        "224.0.0.1",
                                        "255.255.255.255",
                                        "[::]",
                                        "[::1]",
                                        "[fd12::1]",
                                        "[fe80::1]",
                                        "[ff02::1]",
                                        "[::ffff:127.0.0.1]",
                                        "[::ffff:a00:1]",
                                        "[::10.0.0.1]",
                                        "[64:ff9b::10.0.0.1]",
                                        "[2002:c0a8:105::1]"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (host_is_public(canonical(hosts[i])))
            fail_msg("%s is public", hosts[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_has_one_canonical_form),
        cmocka_unit_test(a_refused_host_names_its_cause),
        cmocka_unit_test(hosts_on_the_internet_are_public),
        cmocka_unit_test(private_hosts_are_not_public_in_any_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
