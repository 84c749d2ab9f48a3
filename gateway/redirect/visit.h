/* The redirect path: from a requested code to a redirect and a click. */
#ifndef GATEWAY_REDIRECT_VISIT_H
#define GATEWAY_REDIRECT_VISIT_H

#include "gateway/http/request.h"
#include "gateway/parts.h"

/* Also serves the root of each domain. The request may be deferred. */
void visit_serve(gateway_t *gateway, request_t *request);

#endif
