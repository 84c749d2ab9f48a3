#include "gateway/service/accounts/hosts.h"

#include "proto/model/url/url.h"

static bool find(const service_t *service, arena_t *arena, slice_t name, domain_t *domain) {
    return DIRECTORY_CACHE_GET(service->directory_cache, arena,
                               account_key(arena, ACCOUNT_HOST, name), domain, domain);
}

static bool is_default(const service_t *service, arena_t *arena, slice_t name) {
    shared_cluster_t *held = client_hold_cluster(service->client);
    url_parts_t base;
    bool is_same = url_split(arena, service_base_url(service, &held->cluster), &base) &&
                   slice_equal(base.host, name);
    shared_cluster_release(&held);
    return is_same;
}

/* Empty unless it starts with www. */
static slice_t after_www(slice_t name) {
    return slice_is(slice_cut(&name, '.'), "www") ? name : SLICE("");
}

bool host_find_domain(const service_t *service, arena_t *arena, slice_t host, domain_t *domain) {
    slice_t name = domain_from_host(arena, host);
    if (find(service, arena, name, domain))
        return true;
    slice_t parent = after_www(name);
    /* A tenant with example.org must not take over a default domain of www.example.org. */
    if (parent.len && find(service, arena, parent, domain) && !is_default(service, arena, name))
        return true;
    *domain = (domain_t){0};
    return false;
}

bool host_is_served(const service_t *service, arena_t *arena, slice_t host) {
    slice_t name = domain_from_host(arena, host);
    domain_t domain;
    host_find_domain(service, arena, name, &domain);
    return domain.tenant_id.len || is_default(service, arena, name) ||
           is_default(service, arena, after_www(name));
}
