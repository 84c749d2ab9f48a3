/* IP addresses, and finding a client's behind the proxies that the operator trusts. */
#ifndef GATEWAY_VISITOR_ADDRESS_H
#define GATEWAY_VISITOR_ADDRESS_H

#include "proto/base/settings.h"

enum { IPV4_BYTES = 4, IPV6_BYTES = 16 };

typedef struct {
    uint8_t bytes[IPV6_BYTES]; /* in network order, then zeroes */
    size_t len;                /* IPV4_BYTES or IPV6_BYTES */
} address_t;

/* Also reads "192.0.2.1:443", "[2001:db8::1]" and "[2001:db8::1]:443". An IPv4-mapped address
 * becomes IPv4. On failure `self` is left alone. */
bool address_parse(slice_t text, address_t *self);
/* The same, with the port; 0 when none is written. */
bool address_parse_with_port(slice_t text, address_t *self, uint16_t *port);

/* Empty for a zeroed address_t. */
slice_t address_text(arena_t *arena, const address_t *self);
/* These two point into `self`. */
slice_t address_bytes(const address_t *self);
/* What rate limits count by: an IPv4 address, or the /64 that one IPv6 subscriber has. */
slice_t address_limit_key(const address_t *self);

/* Never changes once made, so threads may share it. */
typedef struct proxies proxies_t;

/* From the values of --trusted-proxy: networks or single addresses. NULL, with ST_BAD_REQUEST,
 * when one is neither. */
proxies_t *proxies_new(const setting_texts_t *cidrs, problem_t *problem);
void proxies_destroy(proxies_t **self_p);

bool proxies_trust(const proxies_t *self, const address_t *address);

/* Walks from the peer leftwards through X-Forwarded-For to the first hop that is not trusted; what
 * lies beyond it is the client's own claim. Text that is no address ends the walk at the hop that
 * wrote it. Pass repeated headers joined by commas. */
address_t proxies_find_client(const proxies_t *self, const address_t *peer, slice_t forwarded_for);

#endif
