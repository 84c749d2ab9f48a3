/* A link as the API shows it. */
#ifndef GATEWAY_API_V1_LINK_JSON_H
#define GATEWAY_API_V1_LINK_JSON_H

#include "gateway/api/api.h"

json_t *link_to_json(const operation_t *operation, const link_t *link);
void link_write_json(buffer_t *out, const operation_t *operation, const link_t *link);

/* The name of a key, or null where there is none. */
json_t *key_name_to_json(const operation_t *operation, slice_t key_id);

/* Replies with the link and its ETag. */
status_t reply_link(api_t *api, int status, const link_t *link);

#endif
