#include "proto/screening/takedowns.h"

#include "proto/model/url/host.h"
#include "proto/model/url/url.h"
#include "proto/screening/lists/location.h"

bool takedown_of_target(directory_cache_t *directory_cache, arena_t *arena, slice_t domain,
                        const target_t *target, int64_t now_ms, revocation_t *found) {
    *found = (revocation_t){0};
    bytes_list_t recent = {0};
    if (directory_cache_has_any(directory_cache, ACCOUNT_REVOKED))
        recent = directory_cache_copy(
            directory_cache, arena,
            revocation_key_prefix(arena, ACCOUNT_REVOKED, &(link_name_t){domain, target->code}));
    for (size_t i = 0; i < recent.count; i++) {
        revocation_t entry;
        if (DECODE(arena, revocation, recent.items[i], &entry) &&
            revocation_covers(&entry, target->code, target->is_alias) &&
            entry.change.at_us >= found->change.at_us)
            *found = entry;
    }
    /* Another region may have lifted an earlier one since, not knowing of this. */
    bool is_on_its_way = found->id && !found->is_lifted && !found->expires_from_set_at_ms;
    if (!is_on_its_way && target->revocation.change.at_us > found->change.at_us)
        *found = target->revocation;
    return revocation_is_in_force(found, now_ms) ||
           takedown_of_hosts(directory_cache, arena, &target->behaviour, now_ms, found);
}

bool takedown_of_link(directory_cache_t *directory_cache, arena_t *arena, const link_t *link,
                      int64_t now_ms, revocation_t *found) {
    target_t target = link_target(link);
    return takedown_of_target(directory_cache, arena, link->name.domain, &target, now_ms, found);
}

static bool takedown_of_site(directory_cache_t *directory_cache, arena_t *arena, slice_t host,
                             int64_t now_ms, revocation_t *found) {
    for (revocation_t entry; host.len; slice_cut(&host, '.')) {
        if (DIRECTORY_CACHE_GET(directory_cache, arena,
                                account_key(arena, ACCOUNT_REVOKED_HOST, host), revocation,
                                &entry) &&
            revocation_is_in_force(&entry, now_ms)) {
            *found = entry;
            return true;
        }
    }
    return false;
}

bool takedown_of_url(directory_cache_t *directory_cache, arena_t *arena, slice_t url,
                     int64_t now_ms, revocation_t *found) {
    url_parts_t parts;
    if (!directory_cache_has_any(directory_cache, ACCOUNT_REVOKED_HOST))
        return false;
    /* Redirects come this way, and need not pay for a location's path and query. */
    if (url_split(arena, url, &parts))
        return takedown_of_site(directory_cache, arena, host_as_site(arena, parts.host), now_ms,
                                found);
    location_list_t locations = locations_of_url(arena, url);
    for (size_t i = 0; i < locations.count; i++)
        if (takedown_of_site(directory_cache, arena, locations.items[i].host, now_ms, found))
            return true;
    return false;
}

bool takedown_of_hosts(directory_cache_t *directory_cache, arena_t *arena,
                       const behaviour_t *behaviour, int64_t now_ms, revocation_t *found) {
    if (!directory_cache_has_any(directory_cache, ACCOUNT_REVOKED_HOST))
        return false;
    text_list_t urls = behaviour_urls(arena, behaviour);
    for (size_t i = 0; i < urls.count; i++)
        if (takedown_of_url(directory_cache, arena, urls.items[i], now_ms, found))
            return true;
    return false;
}

bool takedown_of_tenant(directory_cache_t *directory_cache, arena_t *arena, slice_t tenant_id) {
    tenant_t tenant;
    return directory_cache_has_any(directory_cache, ACCOUNT_SUSPENDED) &&
           DIRECTORY_CACHE_GET(directory_cache, arena,
                               account_key(arena, ACCOUNT_SUSPENDED, tenant_id), tenant, &tenant);
}
