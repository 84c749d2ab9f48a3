/* Finding a client's address behind the proxies that the operator trusts. */
#ifndef GATEWAY_STATE_PROXIES_H
#define GATEWAY_STATE_PROXIES_H

#include "proto/model/url/address.h"

/* Walks from the peer leftwards through X-Forwarded-For to the first hop that is not trusted; what
 * lies beyond it is the client's own claim. Text that is no address ends the walk at the hop that
 * wrote it. Pass repeated headers joined by commas. */
address_t proxies_find_client(const subnets_t *self, const address_t *peer, slice_t forwarded_for);

#endif
