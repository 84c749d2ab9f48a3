/* The keys of the directory's records.
 *
 *     C       the cluster: members, slot map and what gateways inherit
 */
#ifndef STORAGE_DIRECTORY_KEYS_H
#define STORAGE_DIRECTORY_KEYS_H

#include "storage/core/key.h"

#define CLUSTER_KEY SLICE("C")

#endif
