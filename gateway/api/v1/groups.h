/* Groups of replicas, for the routes about the cluster. */
#ifndef GATEWAY_API_V1_GROUPS_H
#define GATEWAY_API_V1_GROUPS_H

#include "gateway/api/api.h"

/* Asks each primary, and goes by etcd for those that do not answer. */
json_t *groups_to_json(api_t *api, const cluster_t *cluster);

#endif
