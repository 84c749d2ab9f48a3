/* Finding a visited link: in the cache, else at its shard. */
#ifndef GATEWAY_REDIRECT_LOOKUP_H
#define GATEWAY_REDIRECT_LOOKUP_H

#include "gateway/redirect/client_address.h"
#include "gateway/service/service.h"

/* Makes that address the request's party. ST_RATE_LIMITED instead of ST_NOT_FOUND for a visitor who
 * has asked for too many codes that do not exist. The request may be deferred. */
status_t lookup_target(const service_t *service, request_t *request, const client_address_t *from,
                       const link_name_t *name, target_t *target);

#endif
