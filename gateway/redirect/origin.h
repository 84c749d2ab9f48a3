/* Where a request comes from, seen through the proxies that the operator trusts. */
#ifndef GATEWAY_REDIRECT_ORIGIN_H
#define GATEWAY_REDIRECT_ORIGIN_H

#include "gateway/parts.h"

typedef struct {
    address_t address;
    bool is_proxied; /* the peer is a trusted proxy */
} origin_t;

origin_t origin_of(gateway_t *gateway, request_t *request);

/* Two capitals, or empty. A trusted proxy's header comes before the database. */
slice_t origin_country(const origin_t *self, const gateway_t *gateway, request_t *request);

#endif
