/* A link as the API shows it. */
#ifndef GATEWAY_API_LINK_JSON_H
#define GATEWAY_API_LINK_JSON_H

#include <jansson.h>

#include "gateway/links/operation.h"

json_t *link_to_json(const operation_t *operation, const link_t *link);

#endif
