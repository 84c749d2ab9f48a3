#include "gateway/service/links/cycles.h"

#include "proto/model/url/url.h"

enum { MAX_DEPTH = 8, MAX_HOPS = 128 };

typedef struct {
    link_name_t name;
    const char *field; /* of the written link, by which this was reached */
    int depth;
} hop_t;

typedef struct {
    hop_t *items;
    size_t count;
} hops_t;

static bool is_web_port(unsigned port) {
    return port == 80 || port == 443;
}

static bool is_same_site(arena_t *arena, const url_parts_t *parts, slice_t origin) {
    url_parts_t ours;
    return url_split(arena, origin, &ours) && slice_equal(parts->host, ours.host) &&
           (parts->port == ours.port || (is_web_port(parts->port) && is_web_port(ours.port)));
}

bool link_name_of_url(const operation_t *operation, slice_t url, link_name_t *name) {
    arena_t *arena = operation->arena;
    url_parts_t parts;
    domain_t custom;
    if (!url_split(arena, url, &parts))
        return false;
    bool is_ours =
        DIRECTORY_CACHE_GET(operation->service->directory_cache, arena,
                            account_key(arena, ACCOUNT_HOST, parts.host), domain, &custom) ||
        is_same_site(arena, &parts, service_base_url(operation->service, &operation->cluster)) ||
        is_same_site(arena, &parts, arena_printf(arena, "http://%.*s", SLICE_ARG(operation->host)));
    name->domain = custom.domain;
    return is_ours && code_from_request(arena, slice_skip(parts.path, 1), &name->code);
}

static void add_hop(const operation_t *operation, hops_t *hops, slice_t url, const char *field,
                    int depth) {
    hop_t hop = {.field = field, .depth = depth};
    if (!url.len || hops->count == MAX_HOPS || !link_name_of_url(operation, url, &hop.name))
        return;
    for (size_t i = 0; i < hops->count; i++)
        if (slice_equal(hops->items[i].name.code, hop.name.code) &&
            slice_equal(hops->items[i].name.domain, hop.name.domain))
            return;
    LIST_ADD(operation->arena, *hops) = hop;
}

/* `field` is NULL for the written link itself. */
static void add_hops(const operation_t *operation, hops_t *hops, const behaviour_t *behaviour,
                     const char *field, int depth) {
    add_hop(operation, hops, behaviour->destination_url, field ? field : "long_url", depth);
    add_hop(operation, hops, behaviour->expired_url, field ? field : "expired_url", depth);
    for (size_t i = 0; i < behaviour->rules.count; i++)
        add_hop(operation, hops, behaviour->rules.items[i].destination_url, field ? field : "rules",
                depth);
}

bool cycles_are_possible(const operation_t *operation, const link_t *link) {
    hops_t hops = {0};
    add_hops(operation, &hops, &link->behaviour, NULL, 1);
    return hops.count > 0;
}

/* The hops that are given count as followed already. */
static status_t follow_hops(const operation_t *operation, const link_t *link, hops_t hops) {
    size_t first = hops.count;
    add_hops(operation, &hops, &link->behaviour, NULL, 1);
    for (size_t i = first; i < hops.count; i++) {
        hop_t hop = hops.items[i];
        target_t target;
        status_t status =
            operation_ask_shard(operation, &hop.name, &EXCHANGE(LINK_RESOLVE, &hop.name, &target));
        if (status != ST_OK && status != ST_NOT_FOUND)
            return status;
        bool is_back = status == ST_OK ? slice_equal(target.code, link->name.code)
                                       : (link->is_alias ? slice_equal_nocase : slice_equal)(
                                             hop.name.code, link->name.code);
        if (is_back && slice_equal(hop.name.domain, link->name.domain))
            return problem_blame(operation->problem, hop.field,
                                 problem_set(operation->problem, ST_REDIRECT_LOOP,
                                             "this destination leads back to the link itself, a "
                                             "redirect loop; point it at the final page"));
        if (status == ST_OK && hop.depth < MAX_DEPTH)
            add_hops(operation, &hops, &target.behaviour, hop.field, hop.depth + 1);
    }
    return ST_OK;
}

status_t cycles_check(const operation_t *operation, const link_t *link) {
    return follow_hops(operation, link, (hops_t){0});
}

status_t cycles_check_edit(const operation_t *operation, const link_t *before, const link_t *link) {
    hops_t known = {0};
    add_hops(operation, &known, &before->behaviour, NULL, 1);
    return follow_hops(operation, link, known);
}
