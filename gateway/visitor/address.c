#include "gateway/visitor/address.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "proto/base/memory.h"

enum { SUBSCRIBER_BYTES = 8, MAPPED_PREFIX_BYTES = IPV6_BYTES - IPV4_BYTES };

typedef struct {
    address_t base;
    size_t bits;
} network_t;

struct proxies {
    network_t networks[SETTING_MAX_REPEATS];
    size_t count;
};

static bool parse_bare(slice_t text, address_t *self) {
    static const uint8_t mapped_prefix[MAPPED_PREFIX_BYTES] = {[10] = 0xff, [11] = 0xff};
    char terminated[INET6_ADDRSTRLEN];
    bool is_ipv6 = slice_has(text, ':');
    if (is_ipv6)
        text = slice_cut(&text, '%'); /* a zone means something only on the machine that wrote it */
    if (text.len >= sizeof terminated || slice_has(text, '\0'))
        return false;
    *slice_copy_to(terminated, text) = '\0';

    address_t parsed = {.len = is_ipv6 ? IPV6_BYTES : IPV4_BYTES};
    if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, terminated, parsed.bytes) != 1)
        return false;
    if (is_ipv6 && memcmp(parsed.bytes, mapped_prefix, sizeof mapped_prefix) == 0) {
        *self = (address_t){.len = IPV4_BYTES};
        memcpy(self->bytes, parsed.bytes + sizeof mapped_prefix, IPV4_BYTES);
    } else {
        *self = parsed;
    }
    return true;
}

bool address_parse_with_port(slice_t text, address_t *self, uint16_t *port) {
    slice_t host = slice_trim(text);
    slice_t rest = host;
    slice_t suffix = {0};
    if (slice_starts_with(host, SLICE("[")) && slice_has(host, ']')) {
        host = slice_skip(slice_cut(&rest, ']'), 1);
        suffix = rest;
    } else {
        size_t before_colon = slice_cut(&rest, ':').len;
        if (!slice_has(rest, ':')) {
            suffix = slice_skip(host, before_colon);
            host = slice_head(host, before_colon);
        }
    }
    uint64_t number = 0;
    if (suffix.len && (suffix.ptr[0] != ':' || !slice_to_u64(slice_skip(suffix, 1), &number) ||
                       number > UINT16_MAX))
        return false;
    *port = (uint16_t)number;
    return parse_bare(host, self);
}

bool address_parse(slice_t text, address_t *self) {
    uint16_t port;
    return address_parse_with_port(text, self, &port);
}

slice_t address_text(arena_t *arena, const address_t *self) {
    if (!self->len)
        return (slice_t){0};
    char *text = arena_alloc(arena, INET6_ADDRSTRLEN);
    int family = self->len == IPV4_BYTES ? AF_INET : AF_INET6;
    return slice_of(inet_ntop(family, self->bytes, text, INET6_ADDRSTRLEN));
}

slice_t address_bytes(const address_t *self) {
    return slice_at(self->bytes, self->len);
}

slice_t address_limit_key(const address_t *self) {
    return slice_head(address_bytes(self), SUBSCRIBER_BYTES);
}

static bool network_parse(slice_t text, network_t *network) {
    slice_t length = text;
    slice_t base = slice_cut(&length, '/');
    if (!parse_bare(base, &network->base))
        return false;
    /* The length of an IPv4-mapped network counts the prefix that parsing took off. */
    size_t written_bits = (size_t)8 * (slice_has(base, ':') ? IPV6_BYTES : IPV4_BYTES);
    size_t dropped_bits = written_bits - 8 * network->base.len;
    uint64_t bits = written_bits;
    if (slice_has(text, '/') && !slice_to_u64(length, &bits))
        return false;
    network->bits = bits - dropped_bits;
    return bits >= dropped_bits && bits <= written_bits;
}

static bool network_has(const network_t *network, const address_t *address) {
    size_t whole = network->bits / 8, spare = network->bits % 8;
    const uint8_t *base = network->base.bytes;
    return address->len == network->base.len && memcmp(address->bytes, base, whole) == 0 &&
           (!spare || (address->bytes[whole] ^ base[whole]) >> (8 - spare) == 0);
}

proxies_t *proxies_new(const setting_texts_t *cidrs, problem_t *problem) {
    proxies_t *self = memory_new(sizeof *self);
    for (size_t i = 0; i < cidrs->count; i++) {
        slice_t text = slice_trim(slice_of(cidrs->items[i]));
        if (network_parse(text, &self->networks[self->count++]))
            continue;
        problem_set(problem, ST_BAD_REQUEST,
                    "--trusted-proxy must be an IP address or a network, such as 127.0.0.1, "
                    "10.0.0.0/8 or 2001:db8::/32, not \"%.*s\".",
                    SLICE_ARG(text));
        proxies_destroy(&self);
        break;
    }
    return self;
}

void proxies_destroy(proxies_t **self_p) {
    free(*self_p);
    *self_p = NULL;
}

bool proxies_trust(const proxies_t *self, const address_t *address) {
    for (size_t i = 0; i < self->count; i++)
        if (network_has(&self->networks[i], address))
            return true;
    return false;
}

static slice_t take_last_hop(slice_t *hops) {
    size_t start = hops->len;
    while (start && hops->ptr[start - 1] != ',')
        start--;
    slice_t hop = slice_skip(*hops, start);
    *hops = slice_head(*hops, start ? start - 1 : 0);
    return hop;
}

address_t proxies_find_client(const proxies_t *self, const address_t *peer, slice_t forwarded_for) {
    address_t client = *peer;
    while (forwarded_for.len && proxies_trust(self, &client))
        if (!address_parse(take_last_hop(&forwarded_for), &client))
            break;
    return client;
}
