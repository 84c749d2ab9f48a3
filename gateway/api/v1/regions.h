#ifndef GATEWAY_API_V1_REGIONS_H
#define GATEWAY_API_V1_REGIONS_H

#include "gateway/api/api.h"

/* The other regions, for GET /api/v1/cluster. */
json_t *peers_to_json(api_t *api, const cluster_t *cluster);

#endif
