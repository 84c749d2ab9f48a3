/* The redirect path: from a requested code to a redirect and a click. */
#ifndef GATEWAY_REDIRECT_VISIT_H
#define GATEWAY_REDIRECT_VISIT_H

#include "gateway/http/lanes.h"
#include "gateway/parts.h"

/* Also serves the root of each domain. */
void visit_serve(gateway_t *gateway, request_t *request);
/* The same for a GET or HEAD in a lane. A visit that it declines is neither answered nor counted.
 */
lane_outcome_t visit_serve_in_lane(gateway_t *gateway, request_t *request, outbox_t *outbox);

#endif
