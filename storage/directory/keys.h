/* The keys of the directory's records.
 *
 *     C       the cluster: members, slot map and what gateways inherit
 *     U tenant sort-key   an audit entry
 *     V kind tenant       how many keys or domains a tenant has
 *     W sort-key          a revocation that is not lifted, for listing
 *     X name              a link's last revocation
 *     Y host              a host's
 *     Z time name         one that is to leave the set then
 *     g region member     how far another region's actor has been followed
 *     j X name, j Y host  what every region has said about revoking that
 *
 * and those of tenants, keys, domains and the set of revocations, which are in
 * proto/model/accounts/accounts.h since gateways copy them.
 */
#ifndef STORAGE_DIRECTORY_KEYS_H
#define STORAGE_DIRECTORY_KEYS_H

#include "storage/core/key.h"

#define CLUSTER_KEY SLICE("C")

enum {
    DIRECTORY_AUDIT = 'U',
    DIRECTORY_COUNT = 'V',
    DIRECTORY_LISTED = 'W',
    DIRECTORY_LINK_REVOCATION = 'X',
    DIRECTORY_HOST_REVOCATION = 'Y',
    DIRECTORY_LEAVING = 'Z',
    DIRECTORY_BOOKMARK = 'g',
    DIRECTORY_REVOCATION_STATE = 'j'
};

#endif
