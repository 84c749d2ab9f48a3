/* Shortening for other ways in, with every check, limit and metric of POST /api/v1/shorten. */
#ifndef GATEWAY_API_V1_SHORTEN_H
#define GATEWAY_API_V1_SHORTEN_H

#include "gateway/api/api.h"
#include "gateway/service/links/create.h"

/* Makes the link that api->body describes, for a caller who was admitted with a key. */
status_t api_shorten(api_t *api, draft_t *draft);

/* Room for a thousand destinations of the greatest length, with their titles and tags. */
enum { BULK_MAX_BYTES = 4 * 1024 * 1024 };

/* Whether a body for POST /api/v1/shorten takes so little computing that an event loop can serve
 * it.
 */
bool shorten_body_is_plain(slice_t body);

#endif
