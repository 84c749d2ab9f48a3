/* What the gateway's copy of the directory says of a link. These send no message, and cost next to
 * nothing while nothing is revoked. */
#ifndef PROTO_SCREENING_TAKEDOWNS_H
#define PROTO_SCREENING_TAKEDOWNS_H

#include "proto/client/directory_cache.h"

/* Whether the link is revoked now, by itself or for a host that it leads to; if so, by what. If
 * not, `found` is its own last revocation, which may be still to come. */
bool takedown_of_target(directory_cache_t *directory_cache, arena_t *arena, slice_t domain,
                        const target_t *target, int64_t now_ms, revocation_t *found);
bool takedown_of_link(directory_cache_t *directory_cache, arena_t *arena, const link_t *link,
                      int64_t now_ms, revocation_t *found);

/* Whether the URL's host, or a domain that it is under, is revoked now. */
bool takedown_of_url(directory_cache_t *directory_cache, arena_t *arena, slice_t url,
                     int64_t now_ms, revocation_t *found);
bool takedown_of_hosts(directory_cache_t *directory_cache, arena_t *arena,
                       const behaviour_t *behaviour, int64_t now_ms, revocation_t *found);

bool takedown_of_tenant(directory_cache_t *directory_cache, arena_t *arena, slice_t tenant_id);

#endif
