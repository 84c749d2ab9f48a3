#include "gateway/http/listeners.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/model/cluster/endpoint.h"

#define USUAL_ADDRESS "127.0.0.1:8080"

/* The kernel lowers it to net.core.somaxconn. */
enum { BACKLOG = 65535 };

static status_t refuse_address(const char *flag, const char *text, problem_t *problem) {
    return problem_set(problem, ST_BAD_REQUEST,
                       "%s must be HOST:PORT with a port from 1 to 65535, such as " USUAL_ADDRESS
                       " or [::1]:8080, not \"%s\"",
                       flag, text);
}

status_t listen_address_parse(const char *flag, const char *text, listen_address_t *parsed,
                              problem_t *problem) {
    if (text[0] == '[')
        return address_parse_with_port(slice_of(text), &parsed->address, &parsed->port) &&
                       parsed->port
                   ? ST_OK
                   : refuse_address(flag, text, problem);
    char written[ENDPOINT_MAX_BYTES];
    const char *implied = text[0] == ':' ? "0.0.0.0" : strchr(text, ':') ? "" : "127.0.0.1:";
    snprintf(written, sizeof written, "tcp://%s%s", implied, text);
    endpoint_t named, numeric;
    if (endpoint_parse(slice_of(written), &named, problem) != ST_OK || !endpoint_port(&named))
        return refuse_address(flag, text, problem);
    if (endpoint_resolve(&named, &numeric, problem) != ST_OK)
        return problem_set(problem, ST_BAD_REQUEST, "%s: %s", flag, problem->detail);
    parsed->port = (uint16_t)endpoint_port(&numeric);
    return address_parse(endpoint_host(&numeric), &parsed->address)
               ? ST_OK
               : refuse_address(flag, text, problem);
}

const char *listen_first(const settings_t *settings) {
    return settings->listen.count ? settings->listen.items[0] : USUAL_ADDRESS;
}

static bool is_wildcard(const address_t *address) {
    return slice_equal(address_bytes(address), slice_at(&in6addr_any, address->len));
}

const char *listen_local_url(arena_t *arena, const char *text) {
    listen_address_t parsed = {0};
    listen_address_parse("--listen", text, &parsed, &(problem_t){0});
    bool is_ipv6 = parsed.address.len == IPV6_BYTES;
    slice_t host = is_wildcard(&parsed.address) ? slice_of(is_ipv6 ? "::1" : "127.0.0.1")
                                                : address_text(arena, &parsed.address);
    return arena_printf(arena, is_ipv6 ? "http://[%.*s]:%u" : "http://%.*s:%u", SLICE_ARG(host),
                        parsed.port)
        .ptr;
}

typedef struct {
    const char *flag, *text;
    listen_address_t at;
} wanted_t;

typedef struct {
    wanted_t items[LISTENERS_MAX];
    size_t count, main_count; /* the one for metrics comes last */
} wanted_list_t;

static status_t read_settings(const settings_t *settings, wanted_list_t *wanted,
                              problem_t *problem) {
    size_t count = settings->listen.count ? settings->listen.count : 1;
    if (count >= LISTENERS_MAX)
        return problem_set(problem, ST_BAD_REQUEST, "--listen may be given %d times at most",
                           LISTENERS_MAX - 1);
    *wanted =
        (wanted_list_t){.main_count = count, .count = count + (settings->metrics_listen[0] != 0)};
    for (size_t i = 0; i < wanted->count; i++) {
        wanted_t *each = &wanted->items[i];
        each->flag = i < count ? "--listen" : "--metrics-listen";
        each->text = i == count ? settings->metrics_listen
                     : i        ? settings->listen.items[i]
                                : listen_first(settings);
        TRY(listen_address_parse(each->flag, each->text, &each->at, problem));
        for (size_t other = 0; i == count && other < count; other++)
            if (wanted->items[other].at.port == each->at.port)
                return problem_set(problem, ST_BAD_REQUEST,
                                   "--metrics-listen needs another port than --listen");
    }
    return ST_OK;
}

status_t listeners_check_settings(const settings_t *settings, problem_t *problem) {
    return read_settings(settings, &(wanted_list_t){0}, problem);
}

/* [::] takes IPv4 too, unless an IPv4 address has the same port. */
static int is_for_ipv6_only(const wanted_list_t *all, uint16_t port) {
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].at.port == port && all->items[i].at.address.len == IPV4_BYTES)
            return true;
    return false;
}

static bool bind_and_listen(int socket, const wanted_list_t *all, const listen_address_t *at) {
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(at->port)};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(at->port)};
    memcpy(&ipv4.sin_addr, at->address.bytes, IPV4_BYTES);
    memcpy(&ipv6.sin6_addr, at->address.bytes, IPV6_BYTES);
    int on = 1, ipv6_only = is_for_ipv6_only(all, at->port);
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    /* Connections inherit this, which saves a call for each. */
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (at->address.len == IPV4_BYTES)
        return bind(socket, (struct sockaddr *)&ipv4, sizeof ipv4) == 0 &&
               listen(socket, BACKLOG) == 0;
    setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &ipv6_only, sizeof ipv6_only);
    return bind(socket, (struct sockaddr *)&ipv6, sizeof ipv6) == 0 && listen(socket, BACKLOG) == 0;
}

status_t listeners_open(listeners_t *self, const settings_t *settings, problem_t *problem) {
    wanted_list_t wanted = {0};
    TRY(read_settings(settings, &wanted, problem));
    for (size_t i = 0; i < wanted.count; i++) {
        const wanted_t *each = &wanted.items[i];
        int listener = socket(each->at.address.len == IPV4_BYTES ? AF_INET : AF_INET6,
                              SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (listener >= 0)
            self->items[self->count++] = (listener_t){listener, i == wanted.main_count};
        if (listener < 0 || !bind_and_listen(listener, &wanted, &each->at))
            return problem_set(problem, ST_UNAVAILABLE, "cannot listen on %s (%s). %s another %s",
                               each->text, strerror(errno),
                               errno == EADDRINUSE ? "Stop whatever is using the port, or choose"
                                                   : "Choose",
                               each->flag);
    }
    return ST_OK;
}

void listeners_close(listeners_t *self) {
    while (self->count)
        close(self->items[--self->count].socket);
}

address_t address_of_socket(const struct sockaddr_storage *socket_address) {
    const struct in6_addr *ipv6 = &((const struct sockaddr_in6 *)socket_address)->sin6_addr;
    slice_t bytes =
        socket_address->ss_family == AF_INET
            ? slice_at(&((const struct sockaddr_in *)socket_address)->sin_addr, IPV4_BYTES)
            : slice_skip(slice_at(ipv6, IPV6_BYTES),
                         IN6_IS_ADDR_V4MAPPED(ipv6) ? IPV6_BYTES - IPV4_BYTES : 0);
    address_t address = {.len = bytes.len};
    slice_copy_to((char *)address.bytes, bytes);
    return address;
}
