/* A shard's derived rows. They are local to it and have no slot prefix.
 *
 *     e expires-at domain code    links by expiry
 *     n tenant                    how many links a tenant has here; all tenants' for an empty one
 */
#ifndef STORAGE_SHARD_INDEXES_H
#define STORAGE_SHARD_INDEXES_H

#include "proto/model/link.h"
#include "storage/core/journal.h"

LIST(link_name);

derive_fn indexes_derive;

status_t indexes_link_count(const view_t *view, slice_t tenant_id, int64_t *count);

/* Up to `limit` links that expired before that time, the earliest first. */
status_t indexes_expired(const view_t *view, int64_t before_ms, size_t limit,
                         link_name_list_t *names);

#endif
