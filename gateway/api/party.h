/* Whose share of the workers and other permits a request counts against. */
#ifndef GATEWAY_API_PARTY_H
#define GATEWAY_API_PARTY_H

#include "gateway/api/api.h"

/* The tenant of the valid key or session that the request carries, and otherwise its address. It
 * neither waits nor admits anyone: the route does that later. */
slice_t api_party(api_t *api);

#endif
