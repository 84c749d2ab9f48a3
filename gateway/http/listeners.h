/* The addresses at which a gateway serves HTTP, and their sockets. */
#ifndef GATEWAY_HTTP_LISTENERS_H
#define GATEWAY_HTTP_LISTENERS_H

#include <sys/socket.h>

#include "proto/model/url/address.h"

typedef struct {
    address_t address;
    uint16_t port;
} listen_address_t;

/* Reads HOST:PORT, [IPV6]:PORT, :PORT or PORT; `flag` is for the error. */
status_t listen_address_parse(const char *flag, const char *text, listen_address_t *parsed,
                              problem_t *problem);
/* The first --listen, or its default. */
const char *listen_first(const settings_t *settings);
/* The URL by which this machine reaches a valid address. */
const char *listen_local_url(arena_t *arena, const char *text);

typedef struct {
    int socket;
    bool is_for_metrics;
} listener_t;

enum { LISTENERS_MAX = 17 };

typedef struct {
    listener_t items[LISTENERS_MAX];
    size_t count;
} listeners_t;

status_t listeners_check_settings(const settings_t *settings, problem_t *problem);
/* Binds every --listen and --metrics-listen. Close them even after a failure. */
status_t listeners_open(listeners_t *self, const settings_t *settings, problem_t *problem);
void listeners_close(listeners_t *self);

/* An IPv4 client of an IPv6 socket gets its IPv4 address. */
address_t address_of_socket(const struct sockaddr_storage *socket_address);

#endif
