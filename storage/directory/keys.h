/* The keys of the directory's records.
 *
 *     C       the cluster: members, slot map and what gateways inherit
 *     U tenant sort-key   an audit entry
 *     V kind tenant       how many keys or domains a tenant has
 *
 * and those of tenants, keys and domains, which are in proto/model/accounts.h since gateways copy
 * them.
 */
#ifndef STORAGE_DIRECTORY_KEYS_H
#define STORAGE_DIRECTORY_KEYS_H

#include "storage/core/key.h"

#define CLUSTER_KEY SLICE("C")

enum { DIRECTORY_AUDIT = 'U', DIRECTORY_COUNT = 'V' };

#endif
