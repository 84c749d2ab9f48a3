/* The redirect path: from a requested code to a redirect and a click. */
#ifndef GATEWAY_REDIRECT_VISIT_H
#define GATEWAY_REDIRECT_VISIT_H

#include "gateway/http/request.h"
#include "gateway/parts.h"

/* Also serves the root of each domain. */
void visit_serve(gateway_t *gateway, request_t *request);
/* The same for a GET or HEAD of a cached link, which waits for nothing. For any other it returns
 * false, and has neither answered nor counted it. */
bool visit_serve_cached(gateway_t *gateway, request_t *request);

#endif
