#include "gateway/redirect/client_address.h"
#include "support/table_rows.h"

static address_t address_of(const char *text) {
    address_t address = {0};
    if (!address_parse(slice_of(text), &address))
        fail_msg("%s is not an address", text);
    return address;
}

static bool trusts(const char *cidr, const char *text) {
    problem_t problem;
    subnets_t *proxies = subnets_new("--trusted-proxy", &(setting_texts_t){{cidr}, 1}, &problem);
    assert_non_null(proxies);
    address_t address = address_of(text);
    bool is_trusted = subnets_have(proxies, &address);
    subnets_destroy(&proxies);
    return is_trusted;
}

static slice_t client_of(const setting_texts_t *cidrs, const char *peer_text, const char *header) {
    problem_t problem;
    subnets_t *proxies = subnets_new("--trusted-proxy", cidrs, &problem);
    address_t peer = address_of(peer_text);
    address_t client = proxies_find_client(proxies, &peer, slice_of(header));
    subnets_destroy(&proxies);
    return address_text(unit_arena(), &client);
}

static const setting_texts_t trusted = {{"127.0.0.1", "192.0.2.0/24", "2001:db8:f::/48"}, 3};

static void addresses_are_read_as_proxies_write_them(void **state) {
    (void)state;
    const row_t rows[] = {
        {" 203.0.113.7\t", "203.0.113.7"},
        {"203.0.113.7:65535", "203.0.113.7"},
        {"2001:DB8:0:0::1", "2001:db8::1"},
        {"2001:db8::1:80", "2001:db8::1:80"},
        {"[2001:db8::1]", "2001:db8::1"},
        {"[2001:db8::1]:443", "2001:db8::1"},
        {"fe80::1%eth0", "fe80::1"},
        {"::ffff:203.0.113.7", "203.0.113.7"},
        {"[::ffff:cb00:7107]:80", "203.0.113.7"},
        {"::", "::"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        address_t address = address_of(rows[i].input), plain = address_of(rows[i].expected);
        assert_slice_equal(address_text(unit_arena(), &address), rows[i].expected);
        assert_memory_equal(address.bytes, plain.bytes, sizeof plain.bytes);
        assert_int_equal(address_bytes(&address).len, strchr(rows[i].expected, ':') ? 16 : 4);
    }
}

static void other_text_is_no_address(void **state) {
    (void)state;
    const char *texts[] = {
        "",
        "unknown",
        "example.com",
        "203.0.113",
        "203.0.113.256",
        "0x7f.1",
        "010.0.0.1",
        "203.0.113.7:",
        "203.0.113.7:65536",
        "203.0.113.7:x",
        "203.0.113.7/32",
        "203.0.113.7%a",
        "[::1",
        "::1]",
        "[::1]80",
        "[]",
        ":",
        repeated("", "1:", 3000).ptr,
    };
    address_t address = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (address_parse(slice_of(texts[i]), &address))
            fail_msg("%s was read", texts[i]);
    assert_false(address_parse(SLICE("203.0.113.7\0x"), &address));
    assert_slice_equal(address_text(unit_arena(), &address), "");
}

static bool share_limit(const char *one, const char *other) {
    address_t a = address_of(one), b = address_of(other);
    return slice_equal(address_limit_key(&a), address_limit_key(&b));
}

static void ipv6_is_limited_by_its_64(void **state) {
    (void)state;
    assert_true(share_limit("2001:db8:1:2::1", "2001:db8:1:2:ffff::2"));
    assert_false(share_limit("2001:db8:1:2::1", "2001:db8:1:3::1"));
    assert_true(share_limit("203.0.113.7", "::ffff:203.0.113.7"));
    assert_false(share_limit("::ffff:203.0.113.7", "::ffff:203.0.113.8"));
    assert_false(share_limit("32.1.13.184", "2001:db8::"));
}

static void a_network_holds_exactly_its_addresses(void **state) {
    (void)state;
    assert_false(trusts("172.16.0.0/12", "172.15.255.255"));
    assert_true(trusts("172.16.0.0/12", "172.16.0.0"));
    assert_true(trusts("172.16.0.0/12", "172.31.255.255"));
    assert_false(trusts("172.16.0.0/12", "172.32.0.0"));
    assert_true(trusts("192.0.2.77/24", "192.0.2.1"));
    assert_false(trusts("192.0.2.2", "192.0.2.3"));
    assert_true(trusts("0.0.0.0/0", "203.0.113.7"));
    assert_false(trusts("0.0.0.0/0", "2001:db8::1"));
    assert_false(trusts("::/0", "203.0.113.7"));
    assert_true(trusts("2001:db8::/127", "2001:db8::1"));
    assert_false(trusts("2001:db8::/128", "2001:db8::1"));
    assert_true(trusts("::ffff:192.0.2.0/120", "192.0.2.9"));
    assert_false(trusts("::ffff:192.0.2.0/120", "192.0.3.9"));
}

static void a_mistyped_network_names_the_flag(void **state) {
    (void)state;
    const char *texts[] = {
        "proxy.example", "10.0.0.0/33",      "10.0.0.0/", "10.0.0.0/-1", "10/8", "::/129", "",
        "10.0.0.1:80",   "::ffff:10.0.0.0/8"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        problem_t problem;
        assert_null(subnets_new("--trusted-proxy", &(setting_texts_t){{"127.0.0.1", texts[i]}, 2},
                                &problem));
        expect_refusal(slice_of(texts[i]), problem.status, ST_BAD_REQUEST, &problem,
                       "--trusted-proxy");
    }
}

static void the_client_is_the_last_hop_that_is_not_trusted(void **state) {
    (void)state;
    const row_t rows[] = {
        {"198.51.100.9, 203.0.113.7, 192.0.2.5", "203.0.113.7"},
        {"junk,127.0.0.1,203.0.113.7:4711", "203.0.113.7"},
        {"[2001:db8:1::1]:80, 2001:db8:f::1, ::ffff:192.0.2.5", "2001:db8:1::1"},
        {"192.0.2.9, 192.0.2.5", "192.0.2.9"},
        {"", "127.0.0.1"},
        {"203.0.113.7, unknown, 192.0.2.5", "192.0.2.5"},
        {"203.0.113.7,", "127.0.0.1"},
        {",192.0.2.5", "192.0.2.5"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_slice_equal(client_of(&trusted, "127.0.0.1", rows[i].input), rows[i].expected);
}

static void an_untrusted_peer_is_the_client_whatever_it_says(void **state) {
    (void)state;
    const char *header = "198.51.100.9, 203.0.113.7, 192.0.2.5";
    assert_slice_equal(client_of(&trusted, "127.0.0.2", header), "127.0.0.2");
    assert_slice_equal(client_of(&(setting_texts_t){0}, "127.0.0.1", header), "127.0.0.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_as_proxies_write_them),
        cmocka_unit_test(other_text_is_no_address),
        cmocka_unit_test(ipv6_is_limited_by_its_64),
        cmocka_unit_test(a_network_holds_exactly_its_addresses),
        cmocka_unit_test(a_mistyped_network_names_the_flag),
        cmocka_unit_test(the_client_is_the_last_hop_that_is_not_trusted),
        cmocka_unit_test(an_untrusted_peer_is_the_client_whatever_it_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
