#include "proto/model/url/host.h"

#include <arpa/inet.h>
#include <idn2.h>
#include <utf8proc.h>

#include "proto/base/buffer.h"
#include "proto/base/memory.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/text.h"

enum { IPV4_BYTES = 4, IPV6_BYTES = 16, INTERNATIONAL_NAME_MAX_BYTES = 1024 };

slice_t host_without_final_dot(slice_t host) {
    return slice_ends_with(host, SLICE(".")) ? slice_head(host, host.len - 1) : host;
}

slice_t host_last_label(slice_t host) {
    host = host_without_final_dot(host);
    size_t start = host.len;
    while (start && host.ptr[start - 1] != '.')
        start--;
    return slice_skip(host, start);
}

/* Decimal, octal after "0" or hexadecimal after "0x". Values stop growing once past 32 bits. */
static bool read_ipv4_number(slice_t text, uint64_t *value) {
    if (!text.len)
        return false;
    int radix = text.ptr[0] == '0' ? 8 : 10;
    if (slice_starts_with(text, SLICE("0x"))) {
        radix = 16;
        text = slice_skip(text, 2);
    }
    *value = 0;
    for (size_t i = 0; i < text.len; i++) {
        int digit = ascii_hex_value(text.ptr[i]);
        if (digit < 0 || digit >= radix)
            return false;
        if (*value <= UINT32_MAX)
            *value = *value * (uint64_t)radix + (uint64_t)digit;
    }
    return true;
}

/* Such a host must be an IPv4 address, or is invalid. "09" counts, though it is not valid octal. */
static bool ends_in_number(slice_t host) {
    slice_t label = host_last_label(host);
    size_t digits = slice_take_while(&(slice_t){label.ptr, label.len}, ascii_is_digit).len;
    uint64_t value;
    return digits && (digits == label.len || read_ipv4_number(label, &value));
}

/* One to four numbers, of which the last fills all the bytes that are left. */
static bool read_ipv4(slice_t host, uint32_t *address) {
    slice_t rest = host_without_final_dot(host);
    uint64_t total = 0;
    for (unsigned bits_left = 32; bits_left; bits_left -= 8) {
        uint64_t number;
        if (!read_ipv4_number(slice_cut(&rest, '.'), &number))
            return false;
        if (!rest.len) {
            *address = (uint32_t)(total << bits_left | number);
            return number >> bits_left == 0;
        }
        if (number > UINT8_MAX)
            return false;
        total = total << 8 | number;
    }
    return false;
}

static bool read_ipv6(slice_t bracketed, uint8_t address[IPV6_BYTES]) {
    char text[INET6_ADDRSTRLEN];
    if (bracketed.len < 2 || bracketed.len - 2 >= sizeof text ||
        !slice_ends_with(bracketed, SLICE("]")) || slice_has(bracketed, '\0'))
        return false;
    *slice_copy_to(text, slice_at(bracketed.ptr + 1, bracketed.len - 2)) = '\0';
    return inet_pton(AF_INET6, text, address) == 1;
}

static status_t canonical_ipv4(arena_t *arena, slice_t name, slice_t *host, problem_t *problem) {
    uint32_t address;
    if (!read_ipv4(name, &address))
        return problem_set(problem, ST_INVALID_URL,
                           "The host ends in a number but is not an IPv4 address. Write four "
                           "numbers from 0 to 255, such as 192.0.2.1.");
    *host = arena_printf(arena, "%u.%u.%u.%u", address >> 24, address >> 16 & UINT8_MAX,
                         address >> 8 & UINT8_MAX, address & UINT8_MAX);
    return ST_OK;
}

static status_t canonical_ipv6(arena_t *arena, slice_t typed, slice_t *host, problem_t *problem) {
    uint8_t address[IPV6_BYTES];
    char text[INET6_ADDRSTRLEN];
    if (!read_ipv6(typed, address) || !inet_ntop(AF_INET6, address, text, sizeof text))
        return problem_set(problem, ST_INVALID_URL,
                           "The host in brackets is not an IPv6 address. Write it like "
                           "[2001:db8::1], without a zone.");
    /* inet_ntop may write the last 32 bits as an IPv4 address; the standard never does. */
    if (strchr(text, '.'))
        *host = arena_printf(arena, "[%.*s:%x:%x]", (int)(strrchr(text, ':') - text), text,
                             address[12] * 256U + address[13], address[14] * 256U + address[15]);
    else
        *host = arena_printf(arena, "[%s]", text);
    return ST_OK;
}

/* The standard's forbidden characters, and the quotes and braces that browsers disagree on. */
static status_t check_characters(slice_t name, problem_t *problem) {
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (ascii_is_letter(c) || ascii_is_digit(c) || c == '.')
            continue;
        if ((uint8_t)c <= ' ' || c == '\x7f')
            return problem_set(problem, ST_INVALID_URL,
                               "The host contains a space or a control character. Remove it.");
        if (slice_has(SLICE("#%/:<>?@[\\]^|\"`{}"), c))
            return problem_set(problem, ST_INVALID_URL,
                               "The host contains '%c', which a host name cannot. Check it for a "
                               "typing mistake.",
                               c);
    }
    return ST_OK;
}

/* Transitional IDNA reads sharp s, final sigma and the joiners unlike browsers, and libidn2 skips
 * the rules for right-to-left names in that mode. */
static bool transitional_mode_is_safe(slice_t name) {
    while (name.len) {
        int32_t point = text_take_character(&name);
        int direction = utf8proc_get_property(point)->bidi_class;
        if (point == 0xdf || point == 0x3c2 || point == 0x200c || point == 0x200d ||
            direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL ||
            direction == UTF8PROC_BIDI_CLASS_AN)
            return false;
    }
    return true;
}

static status_t international_to_ascii(arena_t *arena, slice_t *name, problem_t *problem) {
    char *ascii = NULL;
    int result = IDN2_TOO_BIG_DOMAIN;
    if (slice_contains(*name, SLICE("\u1e9e"))) {
        /* Capital sharp s means "ss" before Unicode 15.1 and a small sharp s from then on. */
        result = IDN2_DISALLOWED;
    } else if (name->len <= INTERNATIONAL_NAME_MAX_BYTES) {
        const char *text = arena_string(arena, *name);
        result = idn2_to_ascii_8z(text, &ascii, IDN2_NONTRANSITIONAL);
        /* Browsers take symbols and emoji, which libidn2 takes only in its transitional mode. */
        if (result == IDN2_DISALLOWED && transitional_mode_is_safe(*name))
            result = idn2_to_ascii_8z(text, &ascii, IDN2_TRANSITIONAL);
    }
    if (result != IDN2_OK)
        return problem_set(problem, ST_INVALID_URL,
                           "The host is not an international name that all browsers read alike "
                           "(%s). Check it, or write its xn-- form.",
                           idn2_strerror(result));
    *name = arena_copy(arena, slice_of(ascii));
    idn2_free(ascii);
    return check_characters(*name, problem);
}

slice_t host_readable(arena_t *arena, slice_t host) {
    char *unicode = NULL;
    if (idn2_to_unicode_8z8z(arena_string(arena, host), &unicode, 0) == IDN2_OK)
        host = arena_copy(arena, slice_of(unicode));
    idn2_free(unicode);
    return host;
}

status_t host_canonical(arena_t *arena, slice_t typed, slice_t *host, problem_t *problem) {
    if (slice_starts_with(typed, SLICE("[")))
        return canonical_ipv6(arena, typed, host, problem);

    slice_t name = percent_decode(arena, typed);
    TRY(check_characters(name, problem));
    /* libidn2 refuses ASCII names that browsers take, such as "r3---sn.example". */
    if (!text_is_ascii(name))
        TRY(international_to_ascii(arena, &name, problem));
    name = text_lower(arena, name);

    if (!name.len)
        return problem_set(problem, ST_INVALID_URL,
                           "The host is missing. Write one, as in https://example.com/page.");
    if (name.ptr[0] == '.' || slice_contains(name, SLICE("..")))
        return problem_set(problem, ST_INVALID_URL,
                           "The host has an empty label. Remove the extra dot.");
    if (ends_in_number(name))
        return canonical_ipv4(arena, name, host, problem);
    *host = name;
    return ST_OK;
}

static bool ipv4_is_public(uint32_t address) {
    static const struct {
        uint32_t network;
        unsigned bits;
    } closed[] = {
        {0x00000000, 8},  /* 0.0.0.0: this network */
        {0x0a000000, 8},  /* 10.0.0.0: private */
        {0x64400000, 10}, /* 100.64.0.0: carrier-grade NAT */
        {0x7f000000, 8},  /* 127.0.0.0: loopback */
        {0xa9fe0000, 16}, /* 169.254.0.0: link-local */
        {0xac100000, 12}, /* 172.16.0.0: private */
        {0xc0000000, 24}, /* 192.0.0.0: protocol assignments */
        {0xc0a80000, 16}, /* 192.168.0.0: private */
        {0xc6120000, 15}, /* 198.18.0.0: benchmarking */
        {0xe0000000, 3},  /* 224.0.0.0: multicast, reserved and broadcast */
    };
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if ((address ^ closed[i].network) >> (32 - closed[i].bits) == 0)
            return false;
    return true;
}

static bool ipv6_is_public(slice_t address) {
    const slice_t ipv4_prefixes[] = {
        SLICE("\0\0\0\0\0\0\0\0\0\0\xff\xff"),   /* ::ffff:0:0/96, mapped */
        SLICE("\0\x64\xff\x9b\0\0\0\0\0\0\0\0"), /* 64:ff9b::/96, NAT64 */
        SLICE("\x20\x02"),                       /* 2002::/16, 6to4 */
    };
    for (size_t i = 0; i < COUNT_OF(ipv4_prefixes); i++)
        if (slice_starts_with(address, ipv4_prefixes[i])) {
            slice_t ipv4 = slice_head(slice_skip(address, ipv4_prefixes[i].len), IPV4_BYTES);
            return ipv4_is_public((uint32_t)big_endian_read(ipv4));
        }
    /* Global unicast is 2000::/3. */
    return (uint8_t)address.ptr[0] >> 5 == 1;
}

static bool name_is_public(slice_t name) {
    static const char *const closed[] = {"localhost", "localdomain", "local",   "internal",
                                         "intranet",  "lan",         "private", "home",
                                         "corp",      "arpa"};
    slice_t label = host_last_label(name);
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (slice_is(label, closed[i]))
            return false;
    return slice_has(host_without_final_dot(name), '.');
}

bool host_is_public(slice_t host) {
    if (slice_starts_with(host, SLICE("["))) {
        uint8_t address[IPV6_BYTES];
        return read_ipv6(host, address) && ipv6_is_public(slice_at(address, sizeof address));
    }
    if (ends_in_number(host)) {
        uint32_t address;
        return read_ipv4(host, &address) && ipv4_is_public(address);
    }
    return name_is_public(host);
}

slice_t host_as_site(arena_t *arena, slice_t host) {
    uint8_t bytes[IPV6_BYTES];
    slice_t address = slice_at(bytes, sizeof bytes);
    /* An IPv4-mapped or NAT64 address reaches the IPv4 address in its last four bytes. */
    if (slice_starts_with(host, SLICE("[")) && read_ipv6(host, bytes) &&
        (slice_starts_with(address, SLICE("\0\0\0\0\0\0\0\0\0\0\xff\xff")) ||
         slice_starts_with(address, SLICE("\0\x64\xff\x9b\0\0\0\0\0\0\0\0"))))
        return arena_printf(arena, "%u.%u.%u.%u", bytes[12], bytes[13], bytes[14], bytes[15]);
    return host_without_final_dot(host);
}
