/* Finding a visited link: in the cache, else at its shard. */
#ifndef GATEWAY_REDIRECT_LOOKUP_H
#define GATEWAY_REDIRECT_LOOKUP_H

#include "gateway/redirect/client_address.h"
#include "gateway/redirect/effective_state.h"

/* Fills in the visited target and its state, and makes `from` the request's party.
 * ST_RATE_LIMITED instead of ST_NOT_FOUND for a visitor who has asked for too many codes that do
 * not exist. The request may be deferred. */
status_t lookup_target(request_t *request, const client_address_t *from, const link_name_t *name,
                       visited_t *visited, effective_state_t *state);

#endif
