/* Shortening for other ways in, with every check, limit and metric of POST /api/v1/shorten. */
#ifndef GATEWAY_API_SHORTEN_H
#define GATEWAY_API_SHORTEN_H

#include "gateway/api/api.h"
#include "gateway/links/create.h"

/* Makes the link that api->body describes, for a caller who was admitted with a key. */
status_t api_shorten(api_t *api, draft_t *draft);

#endif
