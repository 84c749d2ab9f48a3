/* Keeping a tenant from filling the disk. Every operation that makes the stores keep more asks here
 * first, for the tenant's rate of changes and its quota of storage. One that only takes something
 * away does not, and the operator is never refused. */
#ifndef GATEWAY_SERVICE_STORAGE_H
#define GATEWAY_SERVICE_STORAGE_H

#include "gateway/service/operation.h"

/* For changes of that many bytes in all, of which each counts as at least 1 KiB. */
status_t storage_admit_changes(const operation_t *operation, size_t count, size_t bytes);
/* For an edit of a link. One that changes nothing, or only disables the link, is always let in. */
status_t storage_admit_edit(const operation_t *operation, const link_t *before,
                            const link_t *after);
/* For new links. They have rate limits of their own, which cover the first KiB of each. */
status_t storage_admit_links(const operation_t *operation, size_t count, size_t bytes);

/* The tenant's quota alone, without the rate limit. */
bool storage_has_room(const operation_t *operation, size_t bytes);
/* ST_QUOTA, saying what helps. */
status_t storage_refuse(const operation_t *operation);

#endif
