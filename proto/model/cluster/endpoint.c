#include "proto/model/cluster/endpoint.h"

#include "proto/model/values/text.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#define TCP_PREFIX SLICE("tcp://")

static bool is_host(slice_t host) {
    if (!slice_starts_with(host, SLICE("[")) || !slice_ends_with(host, SLICE("]")))
        return host.len > 0 && host.len <= 253 && text_is_alnum_or(slice_head(host, 1), "") &&
               text_is_alnum_or(host, ".-_");
    for (size_t i = 1; i + 1 < host.len; i++)
        if (ascii_hex_value(host.ptr[i]) < 0 && host.ptr[i] != ':' && host.ptr[i] != '.')
            return false;
    return host.len > 2 && host.len - 2 <= 253;
}

static slice_t host_of(slice_t text) {
    slice_t address = slice_skip(text, TCP_PREFIX.len);
    const char *colon = address.len ? memrchr(address.ptr, ':', address.len) : NULL;
    return colon ? slice_head(address, (size_t)(colon - address.ptr)) : address;
}

static slice_t port_of(slice_t text) {
    return slice_skip(text, TCP_PREFIX.len + host_of(text).len + 1);
}

status_t endpoint_parse(slice_t text, endpoint_t *endpoint, problem_t *problem) {
    slice_t host = slice_is(host_of(text), "*") ? SLICE("0.0.0.0") : host_of(text);
    uint64_t port;
    if (!slice_starts_with(text, TCP_PREFIX) || !is_host(host) ||
        !slice_to_u64(port_of(text), &port) || port > UINT16_MAX)
        return problem_set(
            problem, ST_BAD_REQUEST,
            "\"%.*s\" is not of the form tcp://HOST:PORT, such as tcp://127.0.0.1:7400",
            SLICE_ARG(slice_head(text, 100)));
    *endpoint = endpoint_of_tcp(host, (unsigned)port);
    return ST_OK;
}

endpoint_t endpoint_of_tcp(slice_t host, unsigned port) {
    endpoint_t endpoint;
    bool is_bare_ipv6 = slice_has(host, ':') && !slice_has(host, '[');
    snprintf(endpoint.text, sizeof endpoint.text, "tcp://%s%.*s%s:%u", is_bare_ipv6 ? "[" : "",
             SLICE_ARG(host), is_bare_ipv6 ? "]" : "", port);
    return endpoint;
}

endpoint_t endpoint_of_member(uint64_t member) {
    endpoint_t endpoint = {"inproc://"};
    /* Every request needs this, and snprintf is slow. */
    char *digit = endpoint.text + strlen(endpoint.text);
    for (int shift = 60; shift >= 0; shift -= 4)
        *digit++ = "0123456789abcdef"[member >> shift & 0xF];
    return endpoint;
}

bool endpoint_is_tcp(const endpoint_t *self) {
    return slice_starts_with(slice_of(self->text), TCP_PREFIX);
}

slice_t endpoint_host(const endpoint_t *self) {
    return host_of(slice_of(self->text));
}

unsigned endpoint_port(const endpoint_t *self) {
    uint64_t port = 0;
    slice_to_u64(port_of(slice_of(self->text)), &port);
    return (unsigned)port;
}

bool endpoint_is_loopback(const endpoint_t *self) {
    slice_t host = endpoint_host(self);
    return slice_starts_with(host, SLICE("127.")) || slice_is(host, "[::1]") ||
           slice_equal_nocase(host, SLICE("localhost"));
}

bool endpoint_is_wildcard(const endpoint_t *self) {
    return slice_is(endpoint_host(self), "0.0.0.0") || slice_is(endpoint_host(self), "[::]");
}

/* Names resolve to IPv4, as they do in the sockets that connect to them. */
static status_t look_up(const endpoint_t *self, struct addrinfo **found, problem_t *problem) {
    slice_t host = endpoint_host(self);
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    if (slice_has(host, '[')) {
        hints.ai_family = AF_INET6;
        host = slice_at(host.ptr + 1, host.len - 2);
    }
    char name[ENDPOINT_MAX_BYTES];
    *slice_copy_to(name, host) = '\0';
    int error = getaddrinfo(name, "7400", &hints, found);
    return error ? problem_set(problem, ST_BAD_REQUEST, "cannot find the address of %s: %s", name,
                               gai_strerror(error))
                 : ST_OK;
}

static endpoint_t endpoint_of_address(const void *address, socklen_t len, unsigned port) {
    char host[INET6_ADDRSTRLEN] = "";
    getnameinfo(address, len, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return endpoint_of_tcp(slice_of(host), port);
}

status_t endpoint_resolve(const endpoint_t *self, endpoint_t *numeric, problem_t *problem) {
    struct addrinfo *found;
    TRY(look_up(self, &found, problem));
    *numeric = endpoint_of_address(found->ai_addr, found->ai_addrlen, endpoint_port(self));
    freeaddrinfo(found);
    return ST_OK;
}

status_t endpoint_local_address_for(const endpoint_t *peer, endpoint_t *own, problem_t *problem) {
    struct addrinfo *found;
    TRY(look_up(peer, &found, problem));
    /* Connecting a datagram socket only consults the routing table. */
    int probe = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_storage address;
    socklen_t len = sizeof address;
    bool is_routed = probe >= 0 && connect(probe, found->ai_addr, found->ai_addrlen) == 0 &&
                     getsockname(probe, (struct sockaddr *)&address, &len) == 0;
    int error = errno;
    if (probe >= 0)
        close(probe);
    freeaddrinfo(found);
    if (!is_routed)
        return problem_set(problem, ST_BAD_REQUEST, "there is no way to %s: %s", peer->text,
                           strerror(error));
    *own = endpoint_of_address(&address, len, 0);
    return ST_OK;
}
