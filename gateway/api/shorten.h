/* Shortening for other ways in, with every check, limit and metric of POST /api/v1/shorten. */
#ifndef GATEWAY_API_SHORTEN_H
#define GATEWAY_API_SHORTEN_H

#include "gateway/api/api.h"
#include "gateway/http/lanes.h"
#include "gateway/links/create.h"

/* Makes the link that api->body describes, for a caller who was admitted with a key. */
status_t api_shorten(api_t *api, draft_t *draft);

/* The route in two halves, for a lane. It starts zeroed, and it and `api` must last. */
typedef struct {
    draft_t draft;
    creation_t *creation;
} shortening_t;

/* Declines every request that is refused for its content, or that is known to take longer. */
lane_outcome_t shortening_begin(shortening_t *self, api_t *api, outbox_t *outbox);
/* Ends like a route. It waits, unless there is a creation that has succeeded. */
status_t shortening_finish(shortening_t *self, api_t *api);

#endif
