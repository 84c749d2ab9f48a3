/* Working out, from --join, --bind and --advertise, where a process connects and listens. */
#ifndef GATEWAY_MAIN_NODE_ADDRESSES_H
#define GATEWAY_MAIN_NODE_ADDRESSES_H

#include "proto/config/settings.h"
#include "proto/model/cluster/endpoint.h"

typedef struct {
    endpoint_t join;        /* empty where the directory is in this process, or is found in etcd */
    endpoint_t bind;        /* empty where nothing is exposed */
    endpoint_t advertised;  /* its host only; empty beside a directory without replicas */
    endpoint_t for_regions; /* the host that a region other than home announces */
} addresses_t;

status_t addresses_find(unsigned roles, const settings_t *settings, addresses_t *addresses,
                        problem_t *problem);

#endif
